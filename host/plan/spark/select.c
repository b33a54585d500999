#include "plan/spark/select.h"

bool jb_spark_may_broadcast(jb_join_type type, jb_side side) {
    return !jb_emits_singles(&jb_types[type].emits, side);
}

typedef struct {
    jb_spark_plan *plan;
    const jb_spark_facts *facts;
    jb_join_type type;
    jb_passage *why;
} selection;

// A test of whether a side could be built.
typedef bool side_test(const selection *s, jb_side side);

static double setting(const selection *s, jb_spark_setting which) {
    return jb_spark_value(s->facts->settings, which);
}

static bool is_small(const selection *s, jb_side side) {
    return s->facts->bytes[side] <= s->facts->broadcast_bytes;
}

static bool has_broadcast_hint(const selection *s, jb_side side) {
    return s->facts->hints[side] == JB_HINT_BROADCAST;
}

static bool may_hash(const selection *s, jb_side side) {
    return side == JB_RIGHT || jb_types[s->type].emits.pairs;
}

static bool broadcasts_by_hint(const selection *s, jb_side side) {
    return has_broadcast_hint(s, side) && jb_spark_may_broadcast(s->type, side);
}

static bool broadcasts_by_size(const selection *s, jb_side side) {
    return is_small(s, side) && jb_spark_may_broadcast(s->type, side) &&
           s->facts->hints[side] != JB_HINT_NO_BROADCAST;
}

static bool hashes_by_hint(const selection *s, jb_side side) {
    return s->facts->hints[side] == JB_HINT_SHUFFLE_HASH && may_hash(s, side);
}

static bool hashes_by_size(const selection *s, jb_side side) {
    const double *const bytes = s->facts->bytes;
    return may_hash(s, side) &&
           (s->facts->hints[side] == JB_HINT_PREFER_SHUFFLE_HASH ||
            (!setting(s, JB_SPARK_PREFER_SORT_MERGE) &&
             bytes[side] < setting(s, JB_SPARK_BROADCAST_BYTES) * setting(s, JB_SPARK_PARTITIONS) &&
             bytes[side] * setting(s, JB_SPARK_SHUFFLE_HASH_FACTOR) <= bytes[jb_other(side)]));
}

// The smaller side, and the right on a tie; but a loop prefers the only side that could be
// broadcast.
static jb_side preferred_side(const selection *s, jb_strategy strategy) {
    if (strategy == JB_NESTED_LOOP &&
        jb_spark_may_broadcast(s->type, JB_LEFT) != jb_spark_may_broadcast(s->type, JB_RIGHT))
        return jb_spark_may_broadcast(s->type, JB_LEFT) ? JB_LEFT : JB_RIGHT;
    return s->facts->bytes[JB_LEFT] < s->facts->bytes[JB_RIGHT] ? JB_LEFT : JB_RIGHT;
}

static bool take(const selection *s, jb_strategy strategy, jb_side build) {
    s->plan->strategy = strategy;
    s->plan->build = build;
    return true;
}

// Takes the strategy if a side passes the test.
static bool try_building(const selection *s, jb_strategy strategy, side_test *passes) {
    const bool left = passes(s, JB_LEFT), right = passes(s, JB_RIGHT);
    if (left && right)
        return take(s, strategy, preferred_side(s, strategy));
    return (left || right) && take(s, strategy, left ? JB_LEFT : JB_RIGHT);
}

static bool is_hinted(const selection *s, jb_hint hint) {
    return s->facts->hints[JB_LEFT] == hint || s->facts->hints[JB_RIGHT] == hint;
}

static bool try_cartesian(const selection *s) {
    return !jb_emits_any_singles(&jb_types[s->type].emits) && take(s, JB_CARTESIAN, JB_CONSTANT);
}

static bool follow_hints(const selection *s, bool keyed) {
    return (keyed ? try_building(s, JB_BROADCAST_HASH, broadcasts_by_hint) ||
                        (is_hinted(s, JB_HINT_MERGE) && take(s, JB_SORT_MERGE, JB_CONSTANT)) ||
                        try_building(s, JB_SHUFFLE_HASH, hashes_by_hint)
                  : try_building(s, JB_NESTED_LOOP, has_broadcast_hint)) ||
           (is_hinted(s, JB_HINT_REPLICATE) && try_cartesian(s));
}

// Names the user's hints that ask for the plan, and those that were passed over.
static void say_hinted(const selection *s) {
    static const jb_hint asking[JB_STRATEGIES] = {[JB_BROADCAST_HASH] = JB_HINT_BROADCAST,
                                                  [JB_SHUFFLE_HASH] = JB_HINT_SHUFFLE_HASH,
                                                  [JB_SORT_MERGE] = JB_HINT_MERGE,
                                                  [JB_NESTED_LOOP] = JB_HINT_BROADCAST,
                                                  [JB_CARTESIAN] = JB_HINT_REPLICATE};
    jb_hint followed[2] = {0}, others[2] = {0};
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++) {
        const jb_hint hint = s->facts->settings->hints[side];
        const bool asks = hint == asking[s->plan->strategy] && s->plan->build != jb_other(side);
        (asks ? followed : others)[side] = hint;
    }
    if (followed[JB_LEFT] || followed[JB_RIGHT])
        jb_say(s->why, "The hint %s asks for it.", jb_spell_hints(followed).text);
    else
        jb_say(s->why, "Few partitions have any rows, and each fits a hash table.");
    if (others[JB_LEFT] || others[JB_RIGHT])
        jb_say(s->why, " The hint %s is passed over.", jb_spell_hints(others).text);
}

static void say_small(const selection *s) {
    jb_say(s->why, "The %s side, at %s, is within the broadcast threshold of %s.",
           jb_side_name(s->plan->build), jb_spell_size(s->facts->bytes[s->plan->build]).text,
           jb_spell_size(s->facts->broadcast_bytes).text);
}

static void say_not_small(const selection *s) {
    const double *const bytes = s->facts->bytes;
    if (s->facts->broadcast_bytes < 0)
        jb_say(s->why, "Broadcasting is turned off");
    else if (is_hinted(s, JB_HINT_NO_BROADCAST))
        jb_say(s->why, JB_SPARK_VETO);
    else if (is_small(s, JB_LEFT) || is_small(s, JB_RIGHT))
        jb_say(s->why, "The %s side is small, but %s joins cannot broadcast it",
               jb_side_name(is_small(s, JB_RIGHT) ? JB_RIGHT : JB_LEFT), jb_types[s->type].name);
    else
        jb_say(s->why, "Both sides, at %s and %s, are over the broadcast threshold of %s",
               jb_spell_size(bytes[JB_LEFT]).text, jb_spell_size(bytes[JB_RIGHT]).text,
               jb_spell_size(s->facts->broadcast_bytes).text);
}

static void select_keyed(const selection *s) {
    if (try_building(s, JB_BROADCAST_HASH, broadcasts_by_size)) {
        say_small(s);
        return;
    }
    say_not_small(s);
    if (!try_building(s, JB_SHUFFLE_HASH, hashes_by_size)) {
        take(s, JB_SORT_MERGE, JB_CONSTANT);
        jb_say(s->why, setting(s, JB_SPARK_PREFER_SORT_MERGE)
                           ? ", and Spark prefers sort-merge to shuffle-hash."
                           : ", and no side is small enough for shuffle-hash.");
    } else if (s->facts->hints[s->plan->build] == JB_HINT_PREFER_SHUFFLE_HASH) {
        jb_say(s->why, ", and every %s partition fits a hash table of %s.",
               jb_side_name(s->plan->build),
               jb_spell_size(setting(s, JB_SPARK_LOCAL_MAP_BYTES)).text);
    } else {
        jb_say(s->why,
               ", sort-merge is not preferred, and the %s side is at most 1/%.0f of the other and "
               "small enough to hash a partition at a time.",
               jb_side_name(s->plan->build), setting(s, JB_SPARK_SHUFFLE_HASH_FACTOR));
    }
}

static void select_loop(const selection *s) {
    jb_say(s->why, "There is no equality to hash or sort by. ");
    if (try_building(s, JB_NESTED_LOOP, is_small)) {
        say_small(s);
        return;
    }
    say_not_small(s);
    if (try_cartesian(s)) {
        jb_say(s->why, ", so every block of one side meets every block of the other.");
        return;
    }
    take(s, JB_NESTED_LOOP, preferred_side(s, JB_NESTED_LOOP));
    jb_say(s->why, ", but nothing else runs %s joins, so the %s side is broadcast all the same.",
           jb_types[s->type].name, jb_side_name(s->plan->build));
}

static bool is_keyed(const selection *s) {
    return s->facts->inputs->terms.keys.count && !jb_types[s->type].null_aware;
}

void jb_spark_select(jb_spark_plan *plan, const jb_spark_facts *facts, jb_passage *why) {
    const selection s = {plan, facts, facts->inputs->query->type, why};
    const jb_passage hints = jb_spell_hints(facts->settings->hints);
    if (jb_types[s.type].null_aware && setting(&s, JB_SPARK_HASH_NOT_IN)) {
        take(&s, JB_BROADCAST_HASH, JB_RIGHT);
        jb_say(why, "NOT IN broadcasts the right side, whatever its size and any hint.");
    } else if (follow_hints(&s, is_keyed(&s))) {
        say_hinted(&s);
    } else {
        if (*hints.text)
            jb_say(why, "The hint %s cannot apply to this join. ", hints.text);
        (is_keyed(&s) ? select_keyed : select_loop)(&s);
    }
}

void jb_spark_add_filter(jb_spark_plan *plan, const jb_spark_facts *facts, jb_passage *why) {
    const selection s = {plan, facts, facts->inputs->query->type, why};
    const jb_filter filter = setting(&s, JB_SPARK_BLOOM)       ? JB_FILTER_BLOOM
                             : setting(&s, JB_SPARK_SEMI_JOIN) ? JB_FILTER_SEMI_JOIN
                                                               : JB_FILTER_NONE;
    // Spark's guess at whether the join will shuffle is rougher than its selection.
    if (!filter || !is_keyed(&s) || s.type == JB_CROSS || s.type == JB_ANTI ||
        is_hinted(&s, JB_HINT_BROADCAST) || is_small(&s, JB_LEFT) || is_small(&s, JB_RIGHT))
        return;
    for (jb_side side = JB_LEFT; side <= JB_RIGHT && !plan->filter; side++) {
        const jb_spark_input *const pruned = &facts->inputs->sides[side];
        const jb_spark_input *const creating = &facts->inputs->sides[jb_other(side)];
        if (jb_types[s.type].emits.unmatched[side] || !creating->selective ||
            creating->bytes > setting(&s, JB_SPARK_CREATING_BYTES) ||
            pruned->scan_bytes < setting(&s, JB_SPARK_PRUNED_BYTES))
            continue;
        plan->filter = filter;
        plan->pruned = side;
        jb_say(why,
               " A runtime filter prunes the %s side, which scans %s, because the %s side is "
               "filtered and only %s.",
               jb_side_name(side), jb_spell_size(pruned->scan_bytes).text,
               jb_side_name(jb_other(side)), jb_spell_size(creating->bytes).text);
    }
}
