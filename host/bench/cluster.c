#include "bench/cluster.h"

static bool agree(jb_error *error) {
    return !jb_failed(error);
}

static bool share(void *data, size_t bytes, jb_error *error) {
    (void)data, (void)bytes;
    return agree(error);
}

static bool sum(double *values, size_t count, jb_error *error) {
    return share(values, count, error);
}

static bool expect(jb_digest *digest, const jb_query *query, uint64_t most_rows, jb_pool *pool,
                   jb_error *error) {
    return jb_digest_reference(digest, query, true, most_rows, pool, error);
}

jb_processes jb_cluster = {.ranks = 1,
                           .ranks_here = 1,
                           .agree = agree,
                           .share = share,
                           .sum = sum,
                           .stage = jb_execution_stage,
                           .run = jb_execution_run,
                           .collect = jb_execution_collect,
                           .expect = expect,
                           .is_right = jb_result_is_right,
                           .print_mismatch = jb_print_mismatch};
