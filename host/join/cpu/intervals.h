// A nested loop's condition as interval tests. The build side becomes a few columns of words, and
// each probe row an interval for each column; a pair can match only if every word is in its
// interval. Two bounds on one column, as in a band join, make one test.
#pragma once

#include "join/cpu/job.h"

// Any further comparisons are left to the residual.
enum { JB_LOOP_TERMS = 8 };

// Moves the comparisons that intervals decide out of the residual. Those on the order of texts are
// tested on eight bytes only, and stay in it as well.
void jb_take_loop_terms(jb_condition *loop_terms, jb_condition *residual);

typedef struct {
    const jb_kernels *kernels; // for the width of the words
    void *words;               // one for each build row
    const jb_term *terms[JB_LOOP_TERMS];
    jb_text start;     // that all the texts of the build side have, and the words leave out
    size_t term_count; // none: the test is on the key words
} jb_test;

typedef struct {
    size_t count;
    jb_test tests[JB_LOOP_TERMS + 1];
} jb_tests;

// Chooses the tests, with room for the words of `rows` build rows.
bool jb_plan_tests(jb_job *job, jb_tests *tests, size_t rows);

// Stores the words of a batch of build rows from `place` on. Returns the rows that have no NULL.
jb_mask jb_store_test_words(const jb_job *job, const jb_tests *tests, const uint32_t *rows,
                            size_t count, size_t place);

typedef struct {
    int64_t low[JB_LOOP_TERMS + 1][JB_BATCH];
    uint64_t span[JB_LOOP_TERMS + 1][JB_BATCH];
    jb_mask possible; // the rows whose intervals all hold something
} jb_intervals;

void jb_make_intervals(const jb_job *job, const jb_tests *tests, const uint32_t *rows, size_t count,
                       jb_intervals *intervals);
