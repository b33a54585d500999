// The state of one running join, shared by the files of this folder. It follows the CPU's steps:
//
//   pieces.c (columns) -> tuples.c (one-sided terms, key_words.c, runtime filter) -> a strategy
//                      -> emit.c (residual, marks) -> sink.c (WHERE, gathering, output)
//
// Tables too large for the device are cut into pieces, and each piece of one side is joined with
// each piece of the other. Row numbers on the device count from the start of their piece.
#pragma once

#include "join/opencl/primitives.h"
#include "kernels/common/device.h"

// Some rows of the columns that a side needs on the device.
typedef struct jb_cl_piece {
    size_t first, rows;
    size_t column_count;
    struct jb_cl_column {
        const jb_column *of;
        jb_mem values, valid;
        bool borrowed; // from the resident input
    } * columns;
    size_t ticket; // for its upload
} jb_cl_piece;

typedef struct {
    jb_cl cl;
    jb_cl_session *session;
    const jb_query *query;
    jb_method method;
    jb_side build, probe;

    jb_terms terms;
    jb_condition loop_terms; // the comparisons that a nested loop makes itself
    jb_column host_keys[2];  // key words that the host made from texts
    struct jb_cl_part {
        uint64_t shift, cap, weight; // see add_part in kernels/opencl/terms.cl
    } parts[JB_MAX_TERMS];           // of the keys
    jb_cargo cargo[2];
    // As on the CPU, `marks_rows` has the strategy find pairs only, and the rest follow from marks.
    jb_emits emits, wanted;
    bool marks_rows;

    size_t piece_rows[2];
    size_t output_rows;   // the most in one batch of output
    size_t result_budget; // bytes of result that may still stay on the device
    jb_cl_piece pieces[2];
    jb_mem row_marks[2]; // of those pieces

    jb_mem sums;
    struct jb_cl_chunk *leaving; // being downloaded
    size_t leaving_ticket;
    jb_result *result;
    jb_profile *profile;
} jb_cl_job;

// ---- plan.c

// Places the terms, and chooses the sizes of the pieces.
bool jb_cl_plan_pieces(jb_cl_job *job);
// Once the first pieces are there: chooses the key words, what is carried, and the word width.
bool jb_cl_plan_tuples(jb_cl_job *job);

// Lists the columns of a side that the query needs on the device, with no buffers yet.
bool jb_cl_list_columns(jb_cl_piece *piece, const jb_query *query, jb_side side,
                        const jb_column *extra, jb_arena *arena, jb_error *error);

// The most rows of each side that fit on the device together, with all that joining them takes.
void jb_cl_fit_pieces(const jb_query *query, const jb_device *device, const jb_cl_piece columns[2],
                      jb_side build, size_t rows[2], size_t *spare_bytes);

// ---- pieces.c

// Starts uploading the piece's rows, or borrows them from `staged` if that has them.
void jb_cl_load_piece(jb_cl *cl, jb_cl_piece *piece, const jb_cl_piece *staged);
void jb_cl_unload_piece(jb_device *device, jb_cl_piece *piece);
const struct jb_cl_column *jb_cl_column_of(const jb_cl_piece *piece, const jb_column *column);
jb_cl_array jb_cl_array_of(const jb_cl_piece *piece, const jb_column *column);

// ---- terms.c

enum { JB_CL_OPERAND_ARGUMENTS = 6 };

// Rows of the two sides: those in a list; every row of the piece in turn; or padding.
typedef struct {
    jb_mem lists[2];
    bool padded[2];
    size_t count;
} jb_cl_rows;

static inline jb_cl_rows jb_cl_singles(jb_side side, jb_mem list, size_t count) {
    jb_cl_rows rows = {.count = count};
    rows.lists[side] = list;
    rows.padded[jb_other(side)] = true;
    return rows;
}

typedef struct {
    jb_cl_argument of[JB_CL_OPERAND_ARGUMENTS];
} jb_cl_operand;

#define OPERAND(o) (o).of[0], (o).of[1], (o).of[2], (o).of[3], (o).of[4], (o).of[5]

jb_cl_operand jb_cl_operand_of(const jb_cl_job *job, const jb_term *term, size_t operand,
                               const jb_cl_rows *rows);

// Both lower to `level` the rows that fail. `*levels` may be NULL while no row has,
// and is then made.
void jb_cl_test(jb_cl_job *job, const jb_condition *condition, const jb_cl_rows *rows,
                uint8_t level, jb_mem *levels);
// A row fails if its flag, which with `places` is the one at its place, is 0. No flags fail no row.
void jb_cl_lower(jb_cl *cl, size_t count, jb_mem flags, jb_mem places, uint8_t level,
                 jb_mem *levels);

// ---- key_words.c

// Chooses the parts, and has the residual check those keys again that equal words do not prove.
void jb_cl_plan_key_words(jb_cl_job *job);
// Of the side's current piece. A nested loop with no equality gets the row numbers.
jb_cl_array jb_cl_key_words(jb_cl_job *job, jb_side side);
void jb_cl_add_part(jb_cl *cl, size_t count, jb_cl_operand operand, struct jb_cl_part part,
                    bool is_first, jb_mem words, size_t first);

// ---- tuples.c: the current pieces' active rows. Those that skip the strategy
// are emitted if wanted.

void jb_cl_make_tuples(jb_cl_job *job, jb_cl_tuples tuples[2]);

// ---- emit.c

// Pairs of a probe word, as the key, and a build word. They still face the residual.
void jb_cl_emit_pairs(jb_cl_job *job, jb_cl_tuples pairs);
void jb_cl_emit_runs(jb_cl_job *job, jb_cl_expansion runs);
// The rows of a side that are at `level`, on their own.
void jb_cl_emit_level(jb_cl_job *job, jb_side side, jb_cl_array carried, size_t count,
                      jb_mem levels, uint8_t level);
// The single rows that the marks of the side's current piece call for.
void jb_cl_emit_marked_rows(jb_cl_job *job, jb_side side);

static inline uint8_t jb_cl_emitted_level(const jb_emits *emits, jb_side side) {
    return emits->matched[side] ? JB_ROW_PAIRED : JB_ROW_ALONE;
}

// ---- sink.c

// Output rows, as lists of carried words. The lists may become columns of the result.
void jb_cl_sink(jb_cl_job *job, jb_cl_rows rows);
void jb_cl_finish_sink(jb_cl_job *job);
// Keeps the rows that satisfy a condition.
void jb_cl_filter_rows(jb_cl_job *job, const jb_condition *condition, jb_cl_rows *rows);
// Moves what is still on the device into the result; with no result, drops it.
bool jb_cl_fetch_chunks(jb_cl_session *session, jb_result *result, jb_error *error);

// ---- the strategies, which may drop the tuples

void jb_cl_broadcast_hash(jb_cl_job *job, jb_cl_tuples build, jb_cl_tuples probe);
void jb_cl_shuffle_hash(jb_cl_job *job, jb_cl_tuples build, jb_cl_tuples probe);
void jb_cl_sort_merge(jb_cl_job *job, jb_cl_tuples build, jb_cl_tuples probe);
void jb_cl_nested_loop(jb_cl_job *job, jb_cl_tuples build, jb_cl_tuples probe);

// Moves the comparisons that a nested loop's intervals decide out of the residual.
void jb_cl_take_loop_terms(jb_cl_job *job);
