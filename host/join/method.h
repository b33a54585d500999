// How a join runs, and what is measured while it does.
#pragma once

#include "join/terms.h"
#include "joinbench.h"
#include "runtime/basics.h"

typedef enum {
    JB_STRATEGY_AUTO,
    JB_BROADCAST_HASH,
    JB_SHUFFLE_HASH,
    JB_SORT_MERGE,
    JB_NESTED_LOOP,
    JB_CARTESIAN,
    JB_RANGE_JOIN,
    JB_STRATEGY_SPARK,
    JB_STRATEGIES
} jb_strategy;

typedef struct {
    const char *name;
    bool needs_key;    // it is an equi-join, and takes runtime filters
    bool pairs_only;   // it runs inner and cross joins only
    bool compares_all; // its time follows the product of the tables' rows
    const jb_plugin *plugin;
    char flags[1024]; // that a command line needs in order to have it
} jb_strategy_info;

// Plug-ins follow the built-in strategies. A free place has no name.
enum { JB_MOST_PLUGINS = 8 };
extern jb_strategy_info jb_strategies[JB_STRATEGIES + JB_MOST_PLUGINS];

typedef enum { JB_FILTER_NONE, JB_FILTER_BLOOM, JB_FILTER_SEMI_JOIN, JB_FILTERS } jb_filter;

// On the CPU, a filter on trial is dropped if this share of the rows pass it.
#define JB_MOST_PASSING 0.5

// The build side is the one that is indexed or held whole, and that makes the runtime filter.
typedef struct {
    jb_strategy strategy;
    jb_filter filter;
    jb_side build;
    bool whole_partitions; // one thread joins each partition, however large, as a Spark task does
    bool filter_on_trial;  // the filter is tried on some rows, and dropped if many pass
} jb_method;

// Why the strategy and filter cannot run the query, or NULL if they can.
const char *jb_method_obstacle(const jb_method *method, const jb_query *query);

typedef enum {
    JB_PHASE_UPLOAD,
    JB_PHASE_PREPARE, // one-sided terms and key words
    JB_PHASE_FILTER,  // making the runtime filter; applying it is part of the next read
    JB_PHASE_PARTITION,
    JB_PHASE_SORT,
    JB_PHASE_BUILD,
    JB_PHASE_PROBE, // or merging, or looping; with the residual and the output
    JB_PHASE_FINISH,
    JB_PHASE_DOWNLOAD,
    JB_PHASE_EXCHANGE, // routing rows to other MPI ranks, and sending them
    JB_PHASES
} jb_phase;

extern const char *const jb_phase_names[JB_PHASES];

enum { JB_MOST_KERNELS = 40 };

typedef struct {
    double seconds[JB_PHASES];
    double mark;          // when the last phase ended
    size_t working_bytes; // at their peak, beyond the input and the output
    size_t pruned_rows;   // that the runtime filter kept from the strategy
    bool filter_dropped;
    size_t sent_bytes; // between MPI ranks
    double imbalance;  // the rows that the fullest of them joined, over the mean, less one

    // On an OpenCL device.
    struct {
        const char *name;
        double seconds;
    } kernels[JB_MOST_KERNELS]; // by their events; ends with no name
    size_t pieces;              // joins of parts of the tables that it took
    bool transferred;           // input or output crossed to or from the host on the clock
    bool text_on_host;          // the host encoded or compared texts
} jb_profile;

// Counts the time since the last phase ended towards this one.
static inline void jb_end_phase(jb_profile *profile, jb_phase phase) {
    const double now = jb_now();
    profile->seconds[phase] += now - profile->mark;
    profile->mark = now;
}
