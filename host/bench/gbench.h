// Google Benchmark, for C.
#pragma once

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    void (*before)(void *context); // each repetition, off the clock
    void (*timed)(void *context);
    // Follows each repetition, off the clock. Returning false ends the repetitions.
    bool (*untimed)(void *context);
    void *context;
} jb_benchmark;

// Times the repetitions, one call each, and returns Google Benchmark's JSON report to be freed with
// free(); NULL if memory ran out.
char *jb_gbench_run(const jb_benchmark *benchmark, int repetitions);

#ifdef __cplusplus
}
#endif
