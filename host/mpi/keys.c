// The keys by which rows are routed, and the runtime filter that all the ranks make together.
#define XXH_INLINE_ALL
#include <string.h>
#include <xxhash.h>

#include "kernels/common/bloom.h"
#include "kernels/cpu/mask.h"
#include "mpi/job.h"
#include "table/evaluate.h"

_Static_assert((int)JB_BATCH <= (int)JB_EVALUATED_ROWS, "a batch is evaluated at once");

// Ranks must size the filter alike whatever their caches. Threads fill copies of it.
enum { NOMINAL_CACHE_BYTES = 1 << 20, MOST_COPIES = 8, ROWS_PER_COPY = 1 << 16 };

static const jb_kernels *kernels_of(const jb_mpi_job *job) {
    return jb_kernels_for(job->execution->backend.isa, sizeof(int64_t));
}

static jb_batch batch_of(const jb_words *words, size_t count, const char *ahead) {
    return (jb_batch){.keys = words, .count = count, .ahead = {ahead, ahead}};
}

static void load_column(const jb_mpi_job *job, const jb_column *column, jb_slice rows,
                        int64_t *words) {
    const size_t length = job->slices.text_bytes;
    if (column->kind == JB_INT64)
        memcpy(words, (const int64_t *)column->values + rows.first, rows.count * sizeof *words);
    else if (column->kind == JB_INT32)
        kernels_of(job)->widen(words, (const int32_t *)column->values + rows.first, rows.count);
    else
        for (size_t i = 0; i < rows.count; i++)
            words[i] = (int64_t)XXH3_64bits(column->heap + (rows.first + i) * length, length);
}

static void load_words(const jb_mpi_job *job, jb_side side, jb_slice rows, int64_t *words) {
    const jb_condition *const keys = &job->terms.keys;
    if (keys->count)
        load_column(job, keys->terms[0].operands[side].column, rows, words);
    for (size_t key = 1; key < keys->count; key++) {
        int64_t next[JB_BATCH];
        load_column(job, keys->terms[key].operands[side].column, rows, next);
        for (size_t i = 0; i < rows.count; i++) {
            const uint64_t mixed = (uint64_t)words[i] * UINT64_C(0xff51afd7ed558ccd);
            words[i] = (int64_t)((mixed ^ mixed >> 29) + (uint64_t)next[i]);
        }
    }
}

static void keep_flagged(jb_mask *mask, const uint8_t *flags, size_t count) {
    const jb_mask flagged = jb_mask_of_bytes(flags, count, 1);
    jb_mask_and(mask, &flagged);
}

static void apply_filter(const jb_mpi_job *job, jb_slice rows, jb_key_batch *batch) {
    const size_t before = jb_mask_count(&batch->usable);
    if (job->has_match) {
        keep_flagged(&batch->usable, job->has_match + rows.first, rows.count);
    } else {
        const jb_batch keys = batch_of(&batch->words, rows.count, batch->ahead);
        jb_mask passed;
        kernels_of(job)->bloom_test(job->bloom, job->bloom_blocks, &keys, &passed);
        jb_mask_and(&batch->usable, &passed);
    }
    batch->pruned = before - jb_mask_count(&batch->usable);
}

void jb_read_keys(const jb_mpi_job *job, jb_side side, jb_slice rows, jb_key_batch *batch) {
    const jb_terms *const terms = &job->terms;
    load_words(job, side, rows, batch->words.words);
    batch->usable = jb_mask_of_bytes(NULL, rows.count, 1);
    batch->pruned = 0;
    const jb_column *const first = &job->slices.own[side].columns[0];
    batch->ahead =
        first->kind == JB_TEXT
            ? first->heap + (rows.first + rows.count) * job->slices.text_bytes
            : (const char *)first->values + (rows.first + rows.count) * jb_kind_width(first->kind);
    for (size_t key = 0; key < terms->keys.count; key++) {
        const uint8_t *const valid = terms->keys.terms[key].operands[side].column->valid;
        if (valid)
            keep_flagged(&batch->usable, valid + rows.first, rows.count);
    }
    if (terms->filters[side].count) {
        uint8_t holds[JB_BATCH];
        memset(holds, 1, sizeof holds);
        const jb_row_set both[2] = {{.first = rows.first}, {.first = rows.first}};
        jb_evaluate(&terms->filters[side], both, rows.count, holds);
        keep_flagged(&batch->usable, holds, rows.count);
    }
    if (side != job->request.method.build && (job->bloom || job->has_match))
        apply_filter(job, rows, batch);
}

typedef struct {
    const jb_mpi_job *job;
    size_t copies;
} filling;

static void fill_copy(void *context, size_t copy, size_t end, size_t worker) {
    (void)end, (void)worker;
    const filling *const f = context;
    const jb_mpi_job *const job = f->job;
    const jb_side build = job->request.method.build;
    const jb_slice own = jb_slice_of(job->slices.own[build].rows, copy, f->copies);
    uint32_t *const blocks = job->bloom + copy * job->bloom_blocks;
    memset(blocks, 0, job->bloom_blocks * sizeof *blocks);
    jb_key_batch batch = {0};
    jb_words usable = {0};
    for (size_t done = 0; done < own.count; done += JB_BATCH) {
        const size_t count = jb_min(own.count - done, JB_BATCH);
        jb_read_keys(job, build, (jb_slice){own.first + done, count}, &batch);
        const jb_batch keys = batch_of(
            &usable, kernels_of(job)->compress(&usable, &batch.words, &batch.usable, count),
            batch.ahead);
        kernels_of(job)->bloom_add(blocks, job->bloom_blocks, &keys);
    }
}

static bool make_bloom(jb_mpi_job *job, jb_side build) {
    jb_slices *const s = &job->slices;
    const size_t copies = jb_clamp(s->own[build].rows / ROWS_PER_COPY, 1,
                                   jb_min(jb_pool_threads(s->pool), MOST_COPIES));
    job->bloom_blocks = jb_bloom_blocks(s->whole->tables[build]->rows, NOMINAL_CACHE_BYTES);
    const size_t bytes = job->bloom_blocks * sizeof *job->bloom;
    uint8_t *const bits = jb_allocate(&s->arena, copies * bytes, s->error);
    JB_TRY(job->bloom = (uint32_t *)bits);
    jb_parallel(s->pool, copies, 1, fill_copy, &(filling){job, copies});
    jb_or_copies(s->pool, bits, bits + bytes, bytes, copies - 1);
    jb_end_phase(&job->execution->profile, JB_PHASE_FILTER);
    return jb_merge_all_bits(job, bits, bytes);
}

// The build side's keys go to every rank, which finds the rows of its own that they match.
static bool make_exact(jb_mpi_job *job, jb_side build) {
    jb_slices *const s = &job->slices;
    jb_table usable, tables[2] = {s->own[JB_LEFT], s->own[JB_RIGHT]};
    jb_column keys[JB_MAX_KEY_COLUMNS];
    jb_slice *places;
    JB_TRY(jb_usable_rows(job, build, false, &usable));
    usable.column_count = job->terms.keys.count;
    usable.columns = memcpy(keys, usable.columns, usable.column_count * sizeof *keys);
    return jb_gather_rows(job, &usable, &tables[build], &places) &&
           (job->has_match = jb_mark_matches(job, tables, jb_other(build), &job->terms.keys));
}

// A filter on trial stays if it turns away most of a sample.
static bool try_filter(jb_mpi_job *job, jb_side probe) {
    double lead = 0;
    jb_key_batch batch = {0};
    for (size_t run = 0; run < JB_SAMPLE_RUNS; run++) {
        jb_read_keys(job, probe, jb_sample_run(job, probe, run), &batch);
        lead += (double)batch.pruned - (double)jb_mask_count(&batch.usable);
    }
    JB_TRY(jb_sum(&lead, 1, job->slices.error));
    if (lead <= 0) {
        job->bloom = NULL;
        job->execution->chosen.filter = JB_FILTER_NONE;
    }
    return true;
}

bool jb_make_shared_filter(jb_mpi_job *job) {
    const jb_method method = job->request.method;
    job->request.method.filter = JB_FILTER_NONE;
    if (method.filter == JB_FILTER_BLOOM)
        return make_bloom(job, method.build) &&
               (!method.filter_on_trial || try_filter(job, jb_other(method.build)));
    return method.filter == JB_FILTER_NONE || make_exact(job, method.build);
}
