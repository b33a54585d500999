// The first plan goes by estimates. If it shuffles, adaptive execution measures the shuffles, gives
// itself hints by their partitions, selects again, and looks for skew.
#include "plan/spark/planner.h"

#include <math.h>

// Spark leaves a skewed partition whole if its pieces add up to less than this many target sizes.
static const double SMALLEST_SPLIT = 1.2;

typedef struct {
    jb_spark_facts facts;
    jb_join_type type;
    jb_shuffles shuffles;
} adaptation;

static double setting(const adaptation *a, jb_spark_setting which) {
    return jb_spark_value(a->facts.settings, which);
}

static double largest_partition(adaptation *a, jb_side side) {
    return jb_partition_bytes(&a->shuffles, side, a->shuffles.partition_count - 1);
}

// As Spark has it: a whole number, and at least 1.
static double median_partition(adaptation *a, jb_side side) {
    const size_t count = a->shuffles.partition_count;
    const double lower = jb_partition_bytes(&a->shuffles, side, (count - 1) / 2);
    const double upper = jb_partition_bytes(&a->shuffles, side, count / 2);
    return fmax(1, floor((lower + upper) / 2));
}

static bool is_mostly_empty(adaptation *a, jb_side side) {
    const double filled = (double)jb_filled_partitions(&a->shuffles, side);
    return filled > 0 &&
           filled / (double)a->shuffles.partition_count < setting(a, JB_SPARK_FILLED_RATIO);
}

// A shuffle join skips a partition that can give no output, which a broadcast join cannot do.
static bool vetoes_broadcast(adaptation *a, jb_side side) {
    if (!jb_spark_may_broadcast(a->type, side))
        return false;
    return jb_types[a->type].emits.unmatched[jb_other(side)]
               ? !is_mostly_empty(a, side) && is_mostly_empty(a, jb_other(side))
               : is_mostly_empty(a, side);
}

// What adaptive execution hints for a side that has no hint of the user's.
static jb_hint hint_from_partitions(adaptation *a, jb_side side) {
    const double most = setting(a, JB_SPARK_LOCAL_MAP_BYTES);
    const bool fits =
        setting(a, JB_SPARK_ADVISORY_BYTES) <= most && largest_partition(a, side) <= most;
    if ((fits || a->facts.bytes[side] <= a->facts.broadcast_bytes) && vetoes_broadcast(a, side))
        return fits ? JB_HINT_SHUFFLE_HASH : JB_HINT_NO_BROADCAST;
    return fits ? JB_HINT_PREFER_SHUFFLE_HASH : JB_HINT_NONE;
}

// The partner of a split partition is repeated, so its own rows must not come out on their own.
static bool splits_skew(adaptation *a, jb_side side, jb_passage *why) {
    jb_shuffles *const shuffles = &a->shuffles;
    if (!setting(a, JB_SPARK_SKEW) || !jb_spark_may_broadcast(a->type, jb_other(side)) ||
        jb_partition_bound(shuffles, side) <= setting(a, JB_SPARK_SKEW_BYTES))
        return false;
    const size_t count = shuffles->partition_count;
    const double limit = fmax(setting(a, JB_SPARK_SKEW_BYTES),
                              median_partition(a, side) * setting(a, JB_SPARK_SKEW_FACTOR));
    size_t usual = 0;
    double usual_bytes = 0;
    for (; usual < count && jb_partition_bytes(shuffles, side, usual) <= limit; usual++)
        usual_bytes += jb_partition_bytes(shuffles, side, usual);
    const double target =
        fmax(setting(a, JB_SPARK_ADVISORY_BYTES), usual_bytes / (double)jb_max(usual, 1));
    if (usual == count || largest_partition(a, side) < SMALLEST_SPLIT * target)
        return false;
    jb_say(why, " It splits the skewed partitions of the %s side: %zu over %s, with up to %s.",
           jb_side_name(side), count - usual, jb_spell_size(limit).text,
           jb_spell_size(largest_partition(a, side)).text);
    return true;
}

static bool shuffles_by_key(const jb_spark_plan *plan) {
    return plan->strategy == JB_SORT_MERGE || plan->strategy == JB_SHUFFLE_HASH;
}

static void say_revision(jb_spark_decision *d, const jb_spark_facts *facts, const char *reason) {
    const char *const first = jb_strategies[d->first.strategy].name;
    jb_say(&d->why, " Adaptive execution measures %s and %s, and ",
           jb_spell_size(d->measured[JB_LEFT]).text, jb_spell_size(d->measured[JB_RIGHT]).text);
    if (d->final.strategy != d->first.strategy)
        jb_say(&d->why, "changes %s to %s. %s", first, jb_strategies[d->final.strategy].name,
               reason);
    else if (d->final.build != d->first.build)
        jb_say(&d->why, "changes %s to the other build side. %s", first, reason);
    else if (facts->hints[JB_LEFT] == JB_HINT_NO_BROADCAST ||
             facts->hints[JB_RIGHT] == JB_HINT_NO_BROADCAST)
        jb_say(&d->why, "keeps %s. " JB_SPARK_VETO ".", first);
    else
        jb_say(&d->why, "keeps %s.", first);
}

static void adapt(jb_spark_decision *d, adaptation *a) {
    jb_spark_facts *const facts = &a->facts;
    facts->broadcast_bytes = setting(a, JB_SPARK_ADAPTIVE_BROADCAST_BYTES);
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++) {
        d->measured[side] = facts->bytes[side] = jb_shuffled_bytes(&a->shuffles, side);
        if (!facts->hints[side])
            facts->hints[side] = hint_from_partitions(a, side);
    }
    jb_passage again = {""};
    jb_spark_select(&d->final, facts, &again);
    say_revision(d, facts, again.text);
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++) {
        d->final.splits_skew |= shuffles_by_key(&d->final) && splits_skew(a, side, &d->why);
        d->filled[side] = a->shuffles.sides[side].filled;
    }
    d->adapted = true;
}

bool jb_spark_decide(jb_spark_decision *d, const jb_query *query, const jb_spark_settings *settings,
                     jb_pool *pool, jb_error *error) {
    return jb_spark_decide_among(NULL, d, query, settings, pool, error);
}

bool jb_spark_decide_among(const jb_spark_peers *peers, jb_spark_decision *d, const jb_query *query,
                           const jb_spark_settings *settings, jb_pool *pool, jb_error *error) {
    jb_spark_inputs inputs;
    jb_spark_read_inputs(&inputs, query);
    *d = (jb_spark_decision){
        .estimated = {inputs.sides[JB_LEFT].bytes, inputs.sides[JB_RIGHT].bytes}};
    adaptation a = {
        .facts = {&inputs,
                  settings,
                  {settings->hints[JB_LEFT], settings->hints[JB_RIGHT]},
                  {d->estimated[JB_LEFT], d->estimated[JB_RIGHT]},
                  jb_spark_value(settings, JB_SPARK_BROADCAST_BYTES)},
        .type = query->type,
        .shuffles = {.inputs = &inputs,
                     .plan = &d->first,
                     .partition_count = (size_t)jb_spark_value(settings, JB_SPARK_PARTITIONS),
                     .pool = pool,
                     .error = error,
                     .peers = peers}};
    jb_spark_select(&d->first, &a.facts, &d->why);
    jb_spark_add_filter(&d->first, &a.facts, &d->why);
    d->final = d->first;
    if (!shuffles_by_key(&d->first) || !setting(&a, JB_SPARK_ADAPTIVE))
        return true;
    if (!pool) {
        jb_say(&d->why, " Adaptive execution may revise this once it has seen the rows.");
        return true;
    }
    adapt(d, &a);
    jb_arena_release(&a.shuffles.arena);
    return !jb_failed(error);
}

jb_request jb_spark_request(const jb_request *request, const jb_spark_plan *plan) {
    jb_request named = {.method = request->method};
    jb_method *const method = &named.method;
    method->strategy = plan->strategy;
    method->whole_partitions = !plan->splits_skew;
    // Our filters go from the build side to the other, and sort-merge can build either.
    const bool filtered =
        request->any_filter && plan->filter && jb_strategies[plan->strategy].needs_key;
    const jb_side build =
        plan->build == JB_CONSTANT && filtered ? jb_other(plan->pruned) : plan->build;
    named.any_build = request->any_build && build == JB_CONSTANT;
    if (request->any_build && !named.any_build)
        method->build = build;
    if (filtered && method->build != plan->pruned)
        method->filter = plan->filter;
    return named;
}
