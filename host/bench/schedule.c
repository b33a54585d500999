#include "bench/schedule.h"

#include <stdlib.h>
#include <string.h>

#include "bench/estimate.h"

// Shards are balanced for a machine of this many cores, whatever they run on.
enum { NOMINAL_CORES = 16 };

bool jb_same_group(const jb_case *a, const jb_case *b) {
    return jb_cases_share(a, b, JB_QUERY_AXES) &&
           strcmp(a->label ? a->label : "", b->label ? b->label : "") == 0;
}

bool jb_order_cases(jb_cases *cases, jb_error *error) {
    return jb_gather_cases(cases, JB_TABLE_AXES, error) &&
           jb_gather_cases(cases, JB_QUERY_AXES, error);
}

// Cases that stay together. Whole microseconds add up alike on any machine.
typedef struct {
    size_t first, end;
    uint64_t microseconds;
} unit;

static int longest_first(const void *a, const void *b) {
    const unit *const x = a, *const y = b;
    return x->microseconds != y->microseconds ? (x->microseconds < y->microseconds ? 1 : -1)
                                              : (x->first > y->first) - (x->first < y->first);
}

// Every shard reads the user's own tables, so there a unit is a query.
static size_t list_units(const jb_sweep *sweep, unit *units) {
    const jb_case *const cases = sweep->cases->cases;
    size_t count = 0;
    for (size_t i = 0; i < sweep->cases->count; i++) {
        const jb_case *const previous = i ? &cases[i - 1] : NULL;
        if (!previous ||
            !jb_cases_share(previous, &cases[i], sweep->given ? JB_QUERY_AXES : JB_TABLE_AXES))
            units[count++] = (unit){.first = i};
        const double seconds = jb_estimate_case(sweep, &cases[i], previous, NOMINAL_CORES).seconds;
        units[count - 1].end = i + 1;
        units[count - 1].microseconds += 1 + (uint64_t)(1e6 * (seconds < 1e6 ? seconds : 1e6));
    }
    return count;
}

// The longest unit that is left goes to the shard that has least.
static void deal(unit *units, size_t unit_count, uint64_t *loads, size_t shard_count,
                 size_t *shard_of_case) {
    qsort(units, unit_count, sizeof *units, longest_first);
    for (const unit *u = units; u < units + unit_count; u++) {
        size_t least = 0;
        for (size_t shard = 1; shard < shard_count; shard++)
            least = loads[shard] < loads[least] ? shard : least;
        loads[least] += u->microseconds;
        for (size_t i = u->first; i < u->end; i++)
            shard_of_case[i] = least;
    }
}

bool jb_keep_shard(jb_sweep *sweep, size_t index, size_t count, jb_error *error) {
    jb_cases *const cases = sweep->cases;
    unit *const units = jb_allocate(&cases->arena, cases->count * sizeof *units, error);
    size_t *const shards = jb_allocate_zeroed(&cases->arena, cases->count * sizeof *shards, error);
    uint64_t *const loads = jb_allocate_zeroed(&cases->arena, count * sizeof *loads, error);
    JB_TRY(units && shards && loads);
    deal(units, list_units(sweep, units), loads, count, shards);
    size_t kept = 0;
    for (size_t i = 0; i < cases->count; i++)
        if (shards[i] == index)
            cases->cases[kept++] = cases->cases[i];
    cases->count = kept;
    return true;
}

void jb_drop_repeated_threads(jb_cases *cases, size_t default_threads) {
    size_t kept = 0;
    for (size_t i = 0, first = 0, end = 0; i < cases->count; i++) {
        if (i == end) { // those of this query that are kept will start here
            first = kept;
            end = jb_group_end(cases, i);
        }
        jb_case named = cases->cases[i];
        named.values[JB_AXIS_THREADS] = (double)default_threads;
        bool repeated = false;
        for (size_t j = first; j < end && !jb_axis_of(&cases->cases[i], JB_AXIS_THREADS); j++)
            repeated |= jb_cases_share(&cases->cases[j], &named, JB_AXES) &&
                        jb_same_group(&cases->cases[j], &named);
        if (!repeated)
            cases->cases[kept++] = cases->cases[i];
    }
    cases->count = kept;
}
