// Where each term of ON and WHERE is applied, and what each side carries through the join.
#pragma once

#include "join/types.h"

typedef struct {
    jb_condition keys;     // equalities between the sides
    jb_condition residual; // the other comparisons between the sides
    // One-sided ON terms. A row that fails them skips the strategy and counts as unmatched, which
    // is right for every type.
    jb_condition filters[2];
    // WHERE terms on a side that is never padded. A row that fails them is dropped beforehand.
    jb_condition drops[2];
    jb_condition where; // the rest of WHERE, applied after padding
} jb_terms;

void jb_place_terms(jb_terms *terms, const jb_query *query);

// Restates NOT IN as an anti join, by dropping left rows. This reads the right side's NULL flags.
void jb_place_null_awareness(jb_terms *terms, const jb_query *query);

// Has the residual check the keys again, but for those with a bit in `proven`.
void jb_recheck_keys(jb_terms *terms, uint64_t proven);

// Whether two comparisons bound the same operand of the build side, as those of a band do, so that
// a nested loop can test one interval for both.
bool jb_share_an_interval(const jb_term *a, const jb_term *b, jb_side build);

// The intervals that a condition's inequalities put on the build side's operands, and how many of
// them are closed at both ends.
typedef struct {
    size_t tests, closed;
} jb_bounds;

jb_bounds jb_count_bounds(const jb_condition *residual, jb_side build);

// A comparison between the sides, read as `build operand  op  probe operand + shift`.
typedef struct {
    jb_operator op;
    __int128 shift;
} jb_bound;

jb_bound jb_bound_of(const jb_term *term, jb_side build);

// The ends of the build operand's interval that it sets, as bits.
enum { JB_LOWER_END = 1, JB_UPPER_END = 2, JB_BOTH_ENDS = 3 };

unsigned jb_ends_of(const jb_term *term, jb_side build);

// What a side's tuples must carry so that the output can be made.
typedef struct {
    bool anything;
    const jb_column *payload; // the one column needed, if there is just one; else the row number
} jb_cargo;

jb_cargo jb_cargo_of(const jb_query *query, jb_side side);

// What a strategy is asked for, and what its tuples carry.
typedef struct {
    bool marks_rows; // it finds only pairs, and rows are marked by number once those are tested
    jb_emits wanted;
    jb_cargo cargo[2];
} jb_duties;

// `sees_all` tells, for each side, whether the strategy can itself tell if a row has a match.
jb_duties jb_duties_of(const jb_query *query, const jb_terms *terms, const bool sees_all[2],
                       bool needs_row_numbers);

// About how many bytes of each of a side's rows are read by row number after the strategy.
size_t jb_fetched_bytes(const jb_query *query, const jb_terms *terms, jb_side side);
