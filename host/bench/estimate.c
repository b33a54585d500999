#include "bench/estimate.h"

#include <math.h>

#include "bench/cluster.h"

// Nanoseconds on one core, fitted to the suites on the machine of docs/performance.md.
// They are for a key and a payload of 8 bytes each, and include the first touch of the memory.
static const double GENERATING_ROW = 35, REFERENCE_ROW = 100, VALIDATING_ROW = 8, JOINING_ROW = 9,
                    CACHED_JOINING_ROW = 4, LOOP_PAIR = 0.1, PLAIN_ROW_BYTES = 16;
// How much longer sorting and the other back ends take.
static const double SORT_SLOWNESS = 2, SCALAR_SLOWNESS = 2, SCALAR_LOOP_SLOWNESS = 7,
                    OPENCL_SLOWNESS = 3.5;
// Before the first case, the ceilings are measured.
static const double STARTING_SECONDS = 0.5;
// Of the repetitions that an unstable case may add, cases take this share on average.
static const double ADDED_SHARE = 0.2;
// What Jansson takes for a row of the results. A case has four more rows than repetitions.
static const double RESULT_ROW_BYTES = 5000, AGGREGATE_ROWS = 4;
// Of the memory. The rest is left to the cases.
static const double MOST_RESULT_SHARE = 0.9;

// A case is refused untried when its estimate is this many times the memory.
static const double SURE_EXCESS = 1.5;

// `auto` broadcasts a side of up to about so many rows.
enum { BROADCAST_ROWS = 1 << 18, TABLE_BYTES_PER_KEY = 48, INDEX_BYTES_PER_ROW = 16 };

typedef struct {
    double rows[2], table_bytes, word_bytes;
    double output_rows, output_bytes;
    double width; // of a row, in plain ones
    bool keyed;
} shape;

static double output_rows(const jb_workload *w, jb_join_type type) {
    const double left = (double)w->rows[JB_LEFT], right = (double)w->rows[JB_RIGHT];
    const double dups = fmin((double)w->dups, right), known = 1 - w->nulls;
    const bool dense_band = w->condition == JB_ON_BAND && w->keys == JB_KEYS_DENSE;
    const double matched = left * w->match * known;
    const double pairs = type == JB_CROSS && w->condition == JB_ON_EQUAL ? left * right
                         : w->condition == JB_ON_LESS ? left * right * known * known / 2
                         : w->condition == JB_ON_RESIDUAL
                             ? matched * dups * known / 2
                             : matched * dups * known * (dense_band ? 5 : 1);
    const jb_emits *const emits = &jb_types[type].emits;
    return emits->pairs * pairs + emits->matched[JB_LEFT] * matched +
           emits->unmatched[JB_LEFT] * (left - matched) +
           emits->unmatched[JB_RIGHT] * right * exp(-pairs / fmax(right, 1));
}

// Nothing is known of the user's own keys, so each row is taken to have one match.
static shape shape_of(const jb_given_tables *given, const jb_case *c) {
    jb_workload w = jb_workload_of(c);
    double given_bytes = 0;
    for (size_t side = 0; given && side < 2; side++) {
        w.rows[side] = given->tables[side].rows;
        for (size_t i = 0; i < given->tables[side].column_count; i++)
            given_bytes += (double)jb_column_bytes(&given->tables[side].columns[i], w.rows[side]);
    }
    const jb_join_type type = jb_axis_of(c, JB_AXIS_TYPE);
    const size_t output = jb_axis_of(c, JB_AXIS_OUTPUT);
    const bool conditional_cross = type == JB_CROSS && given && (given->on || given->where);
    shape s = {.rows = {(double)w.rows[JB_LEFT], (double)w.rows[JB_RIGHT]},
               .table_bytes = given ? given_bytes : (double)jb_workload_bytes(&w),
               .word_bytes = w.key_type == JB_KEY_INT32 ? 4 : 8,
               .output_rows = output_rows(&w, conditional_cross ? JB_INNER : type),
               .keyed = w.condition <= JB_ON_RESIDUAL};
    const double side_bytes = output == JB_OUTPUT_SUM     ? 0
                              : output == JB_OUTPUT_PAIRS ? sizeof(int32_t)
                                                          : (double)w.payloads * s.word_bytes;
    s.output_bytes = s.output_rows * side_bytes * (1 + jb_types[type].emits.pairs);
    s.width =
        fmax(s.table_bytes / fmax(s.rows[JB_LEFT] + s.rows[JB_RIGHT], 1) / PLAIN_ROW_BYTES, 1);
    return s;
}

static bool loops(const shape *s, const jb_case *c) {
    const jb_strategy strategy = jb_axis_of(c, JB_AXIS_STRATEGY);
    return jb_strategies[strategy].compares_all || (!s->keyed && strategy == JB_STRATEGY_SPARK);
}

static double build_rows(const shape *s) {
    return fmin(s->rows[JB_LEFT], s->rows[JB_RIGHT]);
}

static bool broadcasts(const shape *s, const jb_case *c) {
    const jb_strategy strategy = jb_axis_of(c, JB_AXIS_STRATEGY);
    return strategy == JB_BROADCAST_HASH ||
           (strategy != JB_SHUFFLE_HASH && strategy != JB_SORT_MERGE &&
            build_rows(s) <= BROADCAST_ROWS);
}

static double working_bytes(const shape *s, const jb_case *c) {
    const jb_strategy strategy = jb_axis_of(c, JB_AXIS_STRATEGY);
    const size_t filter = jb_axis_of(c, JB_AXIS_FILTER);
    if (loops(s, c) || (strategy == JB_SORT_MERGE && jb_workload_of(c).sorted))
        return 0;
    if (broadcasts(s, c))
        return build_rows(s) * TABLE_BYTES_PER_KEY * s->word_bytes / 8;
    const double passing = filter == JB_FILTER_NONE ? 1 : c->values[JB_AXIS_MATCH];
    return (s->rows[JB_LEFT] * passing + s->rows[JB_RIGHT]) * 2 * s->word_bytes;
}

static double join_seconds(const shape *s, const jb_case *c, double cores) {
    const bool scalar = jb_axis_of(c, JB_AXIS_BACKEND) == JB_BACKEND_ISA, loop = loops(s, c);
    const double slowness = jb_on_opencl(c) ? OPENCL_SLOWNESS
                            : !scalar       ? 1
                            : loop          ? SCALAR_LOOP_SLOWNESS
                                            : SCALAR_SLOWNESS;
    const double row = broadcasts(s, c) && build_rows(s) <= BROADCAST_ROWS ? CACHED_JOINING_ROW
                       : jb_axis_of(c, JB_AXIS_STRATEGY) == JB_SORT_MERGE
                           ? SORT_SLOWNESS * JOINING_ROW
                           : JOINING_ROW;
    const double work =
        row * s->width * fmax(s->rows[JB_LEFT] + s->rows[JB_RIGHT], s->output_rows) +
        loop * LOOP_PAIR * s->rows[JB_LEFT] * s->rows[JB_RIGHT];
    const double threads = c->values[JB_AXIS_THREADS];
    return 1e-9 * slowness * work / (threads > 0 ? fmin(threads, cores) : cores);
}

static double repetitions_of(const jb_repeating *repeating, double join, double validation) {
    const double first = (double)jb_first_repetitions(repeating, join);
    const double affordable =
        fmin(repeating->budget_seconds / (join + validation), JB_MOST_SETTLING_REPETITIONS);
    return first + (repeating->repetitions ? 0 : ADDED_SHARE * fmax(affordable - first, 0));
}

// Nanoseconds on one core for the tables and the reference, unless the previous case has made them.
static double preparing(const shape *s, const jb_sweep *sweep, const jb_case *c,
                        const jb_case *previous) {
    const double rows = (s->rows[JB_LEFT] + s->rows[JB_RIGHT]) * (1 + s->width) / 2;
    const bool new_query = !previous || !jb_cases_share(previous, c, JB_QUERY_AXES);
    const bool new_tables = !previous || !jb_cases_share(previous, c, JB_TABLE_AXES);
    return new_query * (REFERENCE_ROW * rows + VALIDATING_ROW * s->output_rows) +
           (new_tables && !sweep->given) * GENERATING_ROW * rows;
}

jb_estimate jb_estimate_case(const jb_sweep *sweep, const jb_case *c, const jb_case *previous,
                             size_t cores) {
    const shape s = shape_of(sweep->given, c);
    const double join = join_seconds(&s, c, (double)cores);
    const double validation = 1e-9 * VALIDATING_ROW * s.width * s.output_rows / (double)cores;
    const double repetitions = repetitions_of(&sweep->repeating, join, validation);
    const double first_runs = 1 + jb_on_opencl(c);
    // A GPU has memory of its own, and any device joins in pieces when it must.
    const double working = jb_on_opencl(c) ? 0 : working_bytes(&s, c);
    const double share = 1 / (double)jb_cluster.ranks;
    return (jb_estimate){.seconds = (first_runs + repetitions) * (join + validation) +
                                    1e-9 * preparing(&s, sweep, c, previous) / (double)cores +
                                    (previous ? 0 : STARTING_SECONDS),
                         .pairs = loops(&s, c) * s.rows[JB_LEFT] * s.rows[JB_RIGHT],
                         .repetitions = repetitions,
                         .table_bytes = share * s.table_bytes,
                         .bytes =
                             share * (s.table_bytes + fmax(INDEX_BYTES_PER_ROW * s.rows[JB_RIGHT],
                                                           working + s.output_bytes))};
}

bool jb_check_memory(const jb_sweep *sweep, const jb_case *c, jb_error *error) {
    const jb_estimate estimate = jb_estimate_case(sweep, c, NULL, 1);
    const double limit = (double)jb_memory_limit();
    return sweep->given || fmax(estimate.table_bytes, estimate.bytes / SURE_EXCESS) <= limit ||
           jb_refuse_memory("about", estimate.bytes, error);
}

bool jb_set_results_aside(const jb_sweep *sweep, jb_error *error) {
    const jb_cases *const cases = sweep->cases;
    double bytes = 0;
    for (const jb_case *c = cases->cases; c < cases->cases + cases->count; c++)
        bytes += RESULT_ROW_BYTES *
                 (jb_estimate_case(sweep, c, NULL, sweep->machine->topology.cores).repetitions +
                  AGGREGATE_ROWS);
    const size_t usable = sweep->machine->usable_memory;
    const double most = MOST_RESULT_SHARE * (double)usable;
    if (bytes > most)
        return JB_FAIL(error,
                       "the results of %zu cases need about %sB of memory, and %sB is available "
                       "for them; use --shard, or fewer --repetitions",
                       cases->count, jb_spell_quantity(bytes).text, jb_spell_quantity(most).text);
    jb_limit_memory(jb_min(jb_memory_limit(), usable - (size_t)bytes));
    return true;
}
