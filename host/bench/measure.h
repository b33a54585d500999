// Timing one case, with every repetition validated.
#pragma once

#include <jansson.h>

#include "bench/machine.h"
#include "check/digest.h"
#include "runtime/counters.h"

typedef enum { JB_MEASURED, JB_SKIPPED, JB_WRONG } jb_verdict;

// The default of --max-pairs: some seconds of a nested loop on a few cores.
#define JB_DEFAULT_MOST_PAIRS 0x1p36
// Validating an output row takes about as long as a nested loop's comparing this many pairs.
enum { JB_PAIRS_PER_OUTPUT_ROW = 16 };

static inline double jb_pair_count(const jb_query *query) {
    return (double)query->tables[JB_LEFT]->rows * (double)query->tables[JB_RIGHT]->rows;
}

// A case whose spread stays above this, after at most so many repetitions, is unstable.
#define JB_STABLE_SPREAD 0.05
enum { JB_MOST_SETTLING_REPETITIONS = 101 };

typedef struct {
    size_t repetitions;    // 0: until the case is stable, or has had its time
    double budget_seconds; // that time, by the wall clock and with validation
    jb_counters *counters; // opened before the cases' threads were started, or NULL
} jb_repeating;

// The repetitions that a join of this length gets before its spread is first looked at.
size_t jb_first_repetitions(const jb_repeating *repeating, double seconds);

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
    jb_profile *profiles;          // one for each
    double (*events)[JB_COUNTERS]; // the same, if they were counted
    json_t *report;                // Google Benchmark's
    jb_arena arena;
} jb_measurement;

static inline bool jb_is_unstable(const jb_measurement *m) {
    return m->verdict == JB_MEASURED && m->spread > JB_STABLE_SPREAD;
}

// A wrong result is described on standard error.
bool jb_measure(jb_measurement *measurement, jb_machine *machine, jb_execution *execution,
                const jb_digest *expected, const jb_repeating *repeating, jb_error *error);
void jb_measurement_release(jb_measurement *measurement);
