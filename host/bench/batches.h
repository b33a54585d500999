// Google Benchmark must be told the number of repetitions before it starts. A case that turns out
// to need more is run in batches, whose reports are made into the one that a single run would give.
#pragma once

#include <jansson.h>
#include <stdbool.h>

// Takes over a batch of `count` repetitions. `*report` is NULL before the first.
bool jb_add_batch(json_t **report, json_t *batch, size_t count);

// Numbers the report's repetitions and works out their aggregates. Gives their times, sorted.
bool jb_aggregate(json_t *report, size_t count, double *milliseconds);
