#include "join/keys.h"
#include "join/opencl/index.h"
#include "kernels/common/hash.h"

#include "kernels/common/bloom.h"

// The cache that a Bloom filter should fit: the smallest L2 of current GPUs and CPUs.
enum { FILTER_CACHE_BYTES = 512 << 10 };

// A filter on trial stays if at most one in TRIAL_SHARE of TRIAL_ROWS passes.
enum { TRIAL_ROWS = 1 << 14, TRIAL_SHARE = 3 };

static void lower_nulls(jb_cl_job *job, jb_side side, const jb_condition *condition,
                        jb_mem *levels) {
    const jb_cl_piece *const piece = &job->pieces[side];
    for (const jb_term *term = condition->terms; term < condition->terms + condition->count; term++)
        if (!jb_nulls_match(term))
            jb_cl_lower(&job->cl, piece->rows,
                        jb_cl_column_of(piece, term->operands[side].column)->valid, NULL,
                        JB_ROW_ALONE, levels);
}

// Takes the filter out of the method if it lets too many of the first keys through.
static void try_bloom(jb_cl_job *job, jb_mem keys, size_t count, jb_mem blocks, size_t block_count,
                      jb_mem passed) {
    jb_cl *const cl = &job->cl;
    const size_t tried = jb_min(count, TRIAL_ROWS);
    JB_LAUNCH(cl, "bloom_test", tried, MEM(keys), UINT(block_count), MEM(blocks), MEM(passed));
    if (jb_cl_select(cl, tried, passed, true, NULL, NULL).count > tried / TRIAL_SHARE)
        job->method.filter = JB_FILTER_NONE;
    job->method.filter_on_trial = false;
}

// A flag for each key that the build side may have, unless the filter fails its trial.
static jb_mem filter_keys(jb_cl_job *job, jb_cl_tuples build, jb_mem keys, size_t count) {
    jb_cl *const cl = &job->cl;
    jb_mem passed = jb_cl_buffer(cl, count);
    const size_t before = cl->device->acquisitions;
    cl->phase = JB_PHASE_FILTER;
    if (job->method.filter == JB_FILTER_BLOOM) {
        const size_t block_count = jb_bloom_blocks(build.count, FILTER_CACHE_BYTES);
        jb_mem blocks = jb_cl_filled(cl, block_count * sizeof(cl_uint), 0);
        JB_LAUNCH(cl, "bloom_add", build.count, MEM(build.keys), UINT(block_count), MEM(blocks));
        if (job->method.filter_on_trial)
            try_bloom(job, keys, count, blocks, block_count, passed);
        JB_LAUNCH(cl, "bloom_test", job->method.filter == JB_FILTER_NONE ? 0 : count, MEM(keys),
                  UINT(block_count), MEM(blocks), MEM(passed));
    } else {
        const jb_cl_table set = jb_cl_hash_table(cl, build, count);
        JB_LAUNCH(cl, "table_test", count, MEM(keys), TABLE(set), MEM(passed));
    }
    jb_device_drop_since(cl->device, before);
    return passed;
}

static jb_cl_tuples side_tuples(jb_cl_job *job, jb_side side, const jb_cl_tuples *build) {
    jb_cl *const cl = &job->cl;
    const jb_cl_rows rows = {.count = job->pieces[side].rows};
    const jb_cargo cargo = job->cargo[side];
    jb_mem levels = NULL;
    cl->phase = JB_PHASE_PREPARE;
    jb_cl_test(job, &job->terms.drops[side], &rows, JB_ROW_DROPPED, &levels);
    jb_cl_test(job, &job->terms.filters[side], &rows, JB_ROW_ALONE, &levels);
    lower_nulls(job, side, &job->terms.keys, &levels);
    lower_nulls(job, side, &job->loop_terms, &levels);
    const jb_cl_array keys = {jb_cl_as_words(cl, jb_cl_key_words(job, side), rows.count),
                              cl->width};
    const jb_cl_array carried = cargo.payload    ? jb_cl_array_of(&job->pieces[side], cargo.payload)
                                : cargo.anything ? (jb_cl_array){0}
                                                 : keys;
    jb_mem passed = build && job->method.filter != JB_FILTER_NONE
                        ? filter_keys(job, *build, keys.values, rows.count)
                        : NULL;
    const bool filtered = passed && job->method.filter != JB_FILTER_NONE;
    if (filtered) {
        job->profile->pruned_rows +=
            levels ? jb_cl_select(cl, rows.count, levels, JB_ROW_PAIRED, NULL, NULL).count
                   : rows.count;
        jb_cl_lower(cl, rows.count, passed, NULL, JB_ROW_ALONE, &levels);
    }
    jb_cl_drop(cl, passed);
    if (!levels)
        return (jb_cl_tuples){keys.values, jb_cl_as_words(cl, carried, rows.count), rows.count};
    const jb_cl_tuples active =
        jb_cl_select(cl, rows.count, levels, JB_ROW_PAIRED, &keys, &carried);
    job->profile->pruned_rows -= filtered ? active.count : 0;
    if (job->wanted.unmatched[side] && active.count < rows.count)
        jb_cl_emit_level(job, side, carried, rows.count, levels, JB_ROW_ALONE);
    jb_cl_drop(cl, levels);
    jb_cl_drop(cl, keys.values);
    return active;
}

void jb_cl_make_tuples(jb_cl_job *job, jb_cl_tuples tuples[2]) {
    tuples[job->build] = side_tuples(job, job->build, NULL);
    tuples[job->probe] = side_tuples(job, job->probe, &tuples[job->build]);
}
