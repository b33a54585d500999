#include "bench/estimate.h"

#include <math.h>

#include "bench/cluster.h"

// Nanoseconds on one core, fitted to the suites on the machine of docs/performance.md.
static const double GENERATING_ROW = 20, REFERENCE_ROW = 50, VALIDATING_ROW = 6, JOINING_ROW = 11,
                    LOOP_PAIR = 0.1;
// How much longer the other back ends take.
static const double SCALAR_SLOWNESS = 2, SCALAR_LOOP_SLOWNESS = 7, OPENCL_SLOWNESS = 2.5;

// A case is refused untried when its estimate is this many times the memory.
static const double SURE_EXCESS = 1.5;

// `auto` broadcasts a side of up to about so many rows.
enum { BROADCAST_ROWS = 1 << 18, TABLE_BYTES_PER_KEY = 48, INDEX_BYTES_PER_ROW = 16 };

typedef struct {
    double rows[2], table_bytes, word_bytes;
    double output_rows, output_bytes;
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
    return s;
}

static bool loops(const shape *s, const jb_case *c) {
    const jb_strategy strategy = jb_axis_of(c, JB_AXIS_STRATEGY);
    return jb_strategies[strategy].compares_all ||
           (!s->keyed && (jb_on_opencl(c) || strategy == JB_STRATEGY_SPARK));
}

static double working_bytes(const shape *s, const jb_case *c) {
    const jb_strategy strategy = jb_axis_of(c, JB_AXIS_STRATEGY);
    const size_t filter = jb_axis_of(c, JB_AXIS_FILTER);
    const double build = fmin(s->rows[JB_LEFT], s->rows[JB_RIGHT]);
    if (loops(s, c) || (strategy == JB_SORT_MERGE && jb_workload_of(c).sorted))
        return 0;
    if (strategy == JB_BROADCAST_HASH ||
        (strategy != JB_SHUFFLE_HASH && strategy != JB_SORT_MERGE && build <= BROADCAST_ROWS))
        return build * TABLE_BYTES_PER_KEY * s->word_bytes / 8;
    const double passing = filter == JB_FILTER_NONE ? 1 : c->values[JB_AXIS_MATCH];
    return (s->rows[JB_LEFT] * passing + s->rows[JB_RIGHT]) * 2 * s->word_bytes;
}

static double join_seconds(const shape *s, const jb_case *c, double cores) {
    const bool scalar = jb_axis_of(c, JB_AXIS_BACKEND) == JB_BACKEND_ISA, loop = loops(s, c);
    const double slowness = jb_on_opencl(c) ? OPENCL_SLOWNESS
                            : !scalar       ? 1
                            : loop          ? SCALAR_LOOP_SLOWNESS
                                            : SCALAR_SLOWNESS;
    const double work = JOINING_ROW * fmax(s->rows[JB_LEFT] + s->rows[JB_RIGHT], s->output_rows) +
                        loop * LOOP_PAIR * s->rows[JB_LEFT] * s->rows[JB_RIGHT];
    const double threads = c->values[JB_AXIS_THREADS];
    return 1e-9 * slowness * work / (threads > 0 ? fmin(threads, cores) : cores);
}

jb_estimate jb_estimate_case(const jb_sweep *sweep, const jb_case *c, const jb_case *previous,
                             size_t cores) {
    const shape s = shape_of(sweep->given, c);
    const double rows = s.rows[JB_LEFT] + s.rows[JB_RIGHT],
                 join = join_seconds(&s, c, (double)cores),
                 runs = 1 + (double)jb_first_repetitions(&sweep->repeating, join);
    double shared = runs * VALIDATING_ROW * s.output_rows;
    if (!previous || !jb_cases_share(previous, c, JB_QUERY_AXES))
        shared += REFERENCE_ROW * rows + VALIDATING_ROW * s.output_rows;
    if (!sweep->given && (!previous || !jb_cases_share(previous, c, JB_TABLE_AXES)))
        shared += GENERATING_ROW * rows;
    // A GPU has memory of its own, and any device joins in pieces when it must.
    const double working = jb_on_opencl(c) ? 0 : working_bytes(&s, c);
    const double share = 1 / (double)jb_cluster.ranks;
    return (jb_estimate){.seconds = runs * join + 1e-9 * shared / (double)cores,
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
