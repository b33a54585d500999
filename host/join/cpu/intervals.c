#include "join/cpu/intervals.h"

#include <string.h>

#include "kernels/cpu/mask.h"
#include "table/evaluate.h"

void jb_take_loop_terms(jb_condition *loop_terms, jb_condition *residual) {
    size_t left = 0;
    for (size_t i = 0; i < residual->count; i++) {
        jb_term term = residual->terms[i];
        const bool text = term.domain == JB_TEXT;
        const bool taken = loop_terms->count < JB_LOOP_TERMS && !(text && term.op == JB_NOT_EQUAL);
        if (text || !taken)
            residual->terms[left++] = term;
        if (text) // texts that start alike may still be in order
            term.op = term.op == JB_LESS      ? JB_LESS_EQUAL
                      : term.op == JB_GREATER ? JB_GREATER_EQUAL
                                              : term.op;
        if (taken)
            loop_terms->terms[loop_terms->count++] = term;
    }
    residual->count = left;
}

static jb_text common_start(const jb_column *column, size_t rows) {
    jb_text start = {"", SIZE_MAX};
    for (size_t row = 0; column->kind == JB_TEXT && start.length && row < rows; row++) {
        if (jb_is_null(column, row))
            continue;
        const jb_text text = jb_text_at(column, row);
        size_t same = start.length == SIZE_MAX ? text.length : 0;
        while (same < jb_min(start.length, text.length) && start.bytes[same] == text.bytes[same])
            same++;
        start = (jb_text){text.bytes, same};
    }
    return start.length == SIZE_MAX ? (jb_text){"", 0} : start;
}

bool jb_plan_tests(jb_job *job, jb_tests *tests, size_t rows) {
    *tests = (jb_tests){0};
    if (job->terms.keys.count)
        tests->tests[tests->count++].kernels =
            jb_kernels_of_width(job, job->key_words[job->build].width);
    const size_t first_free = tests->count;
    for (size_t i = 0; i < job->loop_terms.count; i++) {
        const jb_term *const term = &job->loop_terms.terms[i];
        size_t place = first_free;
        while (place < tests->count &&
               !jb_share_an_interval(term, tests->tests[place].terms[0], job->build))
            place++;
        tests->count = jb_max(tests->count, place + 1);
        jb_test *const test = &tests->tests[place];
        if (!test->term_count)
            test->start = common_start(term->operands[job->build].column, rows);
        test->terms[test->term_count++] = term;
        const bool narrow =
            term->domain == JB_INT64 && term->operands[job->build].column->kind == JB_INT32;
        test->kernels = narrow ? job->narrow : job->wide;
    }
    for (jb_test *test = tests->tests; test < tests->tests + tests->count; test++)
        JB_TRY(test->words = jb_job_allocate(job, (rows + JB_OVERRUN) * test->kernels->width));
    return true;
}

// A text's eight bytes after the start, as a word that orders as they do. A text that starts
// otherwise is below or above all that have it.
static int64_t text_word(jb_text text, jb_text start) {
    const int order = memcmp(text.bytes, start.bytes, jb_min(text.length, start.length));
    if (order || text.length < start.length)
        return order > 0 ? INT64_MAX : INT64_MIN;
    uint64_t bytes = 0;
    memcpy(&bytes, text.bytes + start.length, jb_min(text.length - start.length, sizeof bytes));
    return (int64_t)(__builtin_bswap64(bytes) ^ UINT64_C(1) << 63);
}

// One side's words for a term, or with none for the key.
static void load_words(const jb_job *job, const jb_test *test, const jb_term *term, jb_side side,
                       const uint32_t *rows, size_t count, jb_operand_batch *batch) {
    if (!term) {
        for (size_t i = 0; i < count; i++)
            batch->words[i] = jb_array_at(job->key_words[side], rows[i]);
        memset(batch->valid, 1, count);
        return;
    }
    const jb_column *const column = term->operands[side].column;
    jb_load_operand(batch, term, side, (jb_row_set){.list = rows}, count);
    for (size_t i = 0; column->kind == JB_TEXT && i < count; i++)
        batch->words[i] = text_word(jb_text_of(column, batch->words[i]), test->start);
}

jb_mask jb_store_test_words(const jb_job *job, const jb_tests *tests, const uint32_t *rows,
                            size_t count, size_t place) {
    jb_mask present = jb_mask_of_bytes(NULL, count, 1);
    for (const jb_test *test = tests->tests; test < tests->tests + tests->count; test++) {
        jb_operand_batch batch;
        load_words(job, test, test->terms[0], job->build, rows, count, &batch);
        if (test->kernels == job->narrow)
            job->wide->narrow((uint32_t *)test->words + place, batch.words, count);
        else
            memcpy((int64_t *)test->words + place, batch.words, count * sizeof(int64_t));
        const jb_mask valid = jb_mask_of_bytes(batch.valid, count, 1);
        jb_mask_and(&present, &valid);
    }
    return present;
}

typedef struct {
    __int128 low, high;
} bounds;

// Tightens the bounds on a build word that must satisfy `word op value`.
static bounds tighten(bounds b, jb_operator op, __int128 value) {
    if (op == JB_NOT_EQUAL) // everything else, by wrapping around
        return value < b.low || value > b.high ? b : (bounds){value + 1, value + b.high - b.low};
    const __int128 low = value + (op == JB_GREATER), high = value - (op == JB_LESS);
    if (op != JB_LESS && op != JB_LESS_EQUAL && low > b.low)
        b.low = low;
    if (op != JB_GREATER && op != JB_GREATER_EQUAL && high < b.high)
        b.high = high;
    return b;
}

void jb_make_intervals(const jb_job *job, const jb_tests *tests, const uint32_t *rows, size_t count,
                       jb_intervals *intervals) {
    uint8_t possible[JB_BATCH];
    memset(possible, 1, count);
    for (size_t t = 0; t < tests->count; t++) {
        const jb_test *const test = &tests->tests[t];
        const __int128 largest = test->kernels == job->narrow ? INT32_MAX : INT64_MAX;
        bounds all[JB_BATCH];
        for (size_t i = 0; i < count; i++)
            all[i] = (bounds){-largest - 1, largest};
        for (size_t j = 0; j < jb_max(test->term_count, 1); j++) {
            const jb_term *const term = test->terms[j];
            const jb_bound bound = term ? jb_bound_of(term, job->build) : (jb_bound){JB_EQUAL, 0};
            jb_operand_batch batch;
            load_words(job, test, term, job->probe, rows, count, &batch);
            for (size_t i = 0; i < count; i++) {
                all[i] = tighten(all[i], bound.op, batch.words[i] + bound.shift);
                possible[i] &= batch.valid[i] & (all[i].low <= all[i].high);
            }
        }
        for (size_t i = 0; i < count; i++) {
            intervals->low[t][i] = (int64_t)all[i].low;
            intervals->span[t][i] = (uint64_t)(all[i].high - all[i].low);
        }
    }
    intervals->possible = jb_mask_of_bytes(possible, count, 1);
}
