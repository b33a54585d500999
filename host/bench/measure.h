// Timing one case, with every repetition validated.
#pragma once

#include <jansson.h>

#include "bench/machine.h"
#include "check/digest.h"

typedef enum { JB_MEASURED, JB_SKIPPED, JB_WRONG } jb_verdict;

// Starts zeroed, apart from the case.
typedef struct {
    const jb_case *of;
    jb_verdict verdict;
    const char *reason; // for skipping

    jb_method chosen;
    jb_spark_decision spark;
    jb_spelling backend;
    const jb_tuning *tuning; // on a device
    size_t threads;          // when the case does not say
    double copy_rate;
    uint64_t input_rows, rows;
    size_t input_bytes, output_bytes;
    double cold_seconds, floor_seconds;
    double median_seconds, spread; // the interquartile range over the median
    double false_positive_rate;    // of the runtime filter

    size_t repetitions;
    jb_profile *profiles; // one for each
    json_t *report;       // Google Benchmark's
    jb_arena arena;
} jb_measurement;

// With `repetitions` 0, short cases get more of them. A wrong result is
// described on standard error.
bool jb_measure(jb_measurement *measurement, jb_machine *machine, jb_execution *execution,
                const jb_digest *expected, size_t repetitions, jb_error *error);
void jb_measurement_release(jb_measurement *measurement);
