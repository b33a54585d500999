// Which of a sweep's cases run, and in what order.
#pragma once

#include "bench/sweep.h"

// Whether two cases have the same query and label, and so are shown together.
bool jb_same_group(const jb_case *a, const jb_case *b);

// Moves the cases that share tables together, and within them those that share a query. Otherwise
// the order stays.
bool jb_order_cases(jb_cases *cases, jb_error *error);

// Keeps shard `index`, from 0, of `count`. Shards take about as long as each other, are the same on
// any machine, and never share generated tables. The cases must be in order.
bool jb_keep_shard(jb_sweep *sweep, size_t index, size_t count, jb_error *error);

// Drops a case with the default threads if another of its group names the number that the default
// comes to. The cases must be in order.
void jb_drop_repeated_threads(jb_cases *cases, size_t default_threads);
