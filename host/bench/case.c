#include "bench/case.h"

#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum { MOST_CASES = 1 << 16, SLOTS = 2 * MOST_CASES };

static bool is_spark(const jb_case *c) {
    return c->values[JB_AXIS_STRATEGY] == JB_STRATEGY_SPARK;
}

static double default_of(const jb_case *c, jb_axis axis) {
    const bool named_strategy = c->values[JB_AXIS_STRATEGY] != JB_STRATEGY_AUTO && !is_spark(c);
    return axis == JB_AXIS_FILTER && named_strategy ? JB_FILTER_NONE : jb_axes[axis].fallback;
}

static jb_case case_at(const jb_grid *grid, size_t index) {
    jb_case c = {.label = grid->label};
    for (size_t axis = JB_AXES; axis-- > 0;) {
        const jb_values *const given = &grid->axes[axis];
        c.values[axis] =
            given->count ? given->values[index % given->count] : jb_axes[axis].fallback;
        index /= jb_max(given->count, 1);
    }
    if (c.values[JB_AXIS_FILTER] == JB_FILTER_AUTO)
        c.values[JB_AXIS_FILTER] = default_of(&c, JB_AXIS_FILTER);
    if (!jb_on_opencl(&c))
        c.values[JB_AXIS_PLACEMENT] = default_of(&c, JB_AXIS_PLACEMENT);
    if (c.values[JB_AXIS_TYPE] == JB_CROSS && c.values[JB_AXIS_CONDITION] == JB_ON_EQUAL)
        c.values[JB_AXIS_RIGHT_KEEP] = default_of(&c, JB_AXIS_RIGHT_KEEP); // it has no condition
    if (is_spark(&c))
        c.spark = grid->spark;
    return c;
}

bool jb_grid_has_spark(const jb_grid *grid) {
    const jb_values *const strategies = &grid->axes[JB_AXIS_STRATEGY];
    for (size_t i = 0; i < strategies->count; i++)
        if (strategies->values[i] == JB_STRATEGY_SPARK)
            return true;
    return false;
}

bool jb_check_settings(const jb_spark_settings *settings, bool any_spark, jb_error *error) {
    return any_spark || !jb_any_settings(settings) ||
           JB_FAIL(error, "--hint and --conf apply only to --strategy spark");
}

// `slots` is a hash table of the cases' numbers, from 1. This is the slot of the one that agrees
// with `c` on the axes before `end`, or else the empty slot for it.
static uint32_t *slot_of(uint32_t *slots, const jb_case *cases, const jb_case *c, jb_axis end) {
    uint64_t hash = XXH64(c->values, end * sizeof *c->values, 0);
    if (end > JB_AXIS_STRATEGY)
        hash = XXH64(c->spark.values, sizeof c->spark.values, hash);
    while (slots[hash % SLOTS] && !jb_cases_share(&cases[slots[hash % SLOTS] - 1], c, end))
        hash++;
    return &slots[hash % SLOTS];
}

static bool make_room(jb_cases *cases, size_t count, jb_error *error) {
    if (!cases->slots)
        JB_TRY(cases->slots = jb_allocate_zeroed(&cases->arena, SLOTS * sizeof(uint32_t), error));
    if (count <= cases->capacity)
        return true;
    cases->capacity = jb_clamp(2 * cases->capacity, count, MOST_CASES);
    jb_case *const grown = jb_allocate(&cases->arena, cases->capacity * sizeof *grown, error);
    JB_TRY(grown);
    cases->cases = cases->count ? memcpy(grown, cases->cases, cases->count * sizeof *grown) : grown;
    return true;
}

bool jb_add_cases(jb_cases *cases, const jb_grid *grid, jb_error *error) {
    JB_TRY(jb_check_settings(&grid->spark, jb_grid_has_spark(grid), error));
    size_t count = 1;
    for (size_t axis = 0; axis < JB_AXES && count <= MOST_CASES; axis++)
        count *= jb_max(grid->axes[axis].count, 1);
    if (cases->count + count > MOST_CASES)
        return JB_FAIL(error, "a sweep may have at most %d cases", MOST_CASES);
    JB_TRY(make_room(cases, cases->count + count, error));
    for (size_t index = 0; index < count; index++) {
        const jb_case c = case_at(grid, index);
        // Axes that do not apply, and flags that override a suite's, can make two cases the same.
        uint32_t *const slot = slot_of(cases->slots, cases->cases, &c, JB_AXES);
        if (!*slot) {
            cases->cases[cases->count++] = c;
            *slot = (uint32_t)cases->count;
        }
    }
    return true;
}

bool jb_gather_cases(jb_cases *cases, jb_axis end, jb_error *error) {
    jb_arena arena = {0};
    uint32_t *const slots = jb_allocate_zeroed(&arena, SLOTS * sizeof *slots, error);
    // By a case's number: the next that agrees with it, and whether an earlier one does.
    struct {
        uint32_t next;
        bool follows;
    } *const links = jb_allocate_zeroed(&arena, (cases->count + 1) * sizeof *links, error);
    jb_case *const before = jb_allocate(&arena, cases->count * sizeof *before, error);
    const bool ready = slots && links && before;
    for (uint32_t number = 1; ready && number <= cases->count; number++) {
        before[number - 1] = cases->cases[number - 1];
        uint32_t *const latest = slot_of(slots, before, &before[number - 1], end);
        links[*latest].next = number;
        links[number].follows = *latest;
        *latest = number;
    }
    for (size_t first = 1, placed = 0; ready && first <= cases->count; first++)
        for (size_t number = first; number && !links[first].follows; number = links[number].next)
            cases->cases[placed++] = before[number - 1];
    jb_arena_release(&arena);
    return ready;
}

bool jb_single_case(jb_case *single, const jb_grid *grid, const char *command, jb_error *error) {
    for (size_t axis = 0; axis < JB_AXES; axis++)
        if (grid->axes[axis].count > 1)
            return JB_FAIL(error, "%s takes one value for --%s", command, jb_axes[axis].flag);
    *single = case_at(grid, 0);
    return jb_check_settings(&grid->spark, is_spark(single), error);
}

bool jb_cases_share(const jb_case *a, const jb_case *b, jb_axis end) {
    for (size_t axis = end; axis-- > 0;)
        if (a->values[axis] != b->values[axis])
            return false;
    return end <= JB_AXIS_STRATEGY || jb_same_settings(&a->spark, &b->spark);
}

size_t jb_group_end(const jb_cases *cases, size_t first) {
    size_t end = first;
    while (end < cases->count &&
           jb_cases_share(&cases->cases[first], &cases->cases[end], JB_QUERY_AXES))
        end++;
    return end;
}

jb_workload jb_workload_of(const jb_case *c) {
    return (jb_workload){
        .rows = {jb_axis_of(c, JB_AXIS_LEFT_ROWS), jb_axis_of(c, JB_AXIS_RIGHT_ROWS)},
        .key_type = jb_axis_of(c, JB_AXIS_KEY_TYPE),
        .key_columns = jb_axis_of(c, JB_AXIS_KEY_COLUMNS),
        .keys = jb_axis_of(c, JB_AXIS_KEYS),
        .sorted = jb_axis_of(c, JB_AXIS_ORDER),
        .zipf = {c->values[JB_AXIS_ZIPF], c->values[JB_AXIS_RIGHT_ZIPF]},
        .match = c->values[JB_AXIS_MATCH],
        .dups = jb_axis_of(c, JB_AXIS_DUPS),
        .nulls = c->values[JB_AXIS_NULLS],
        .payloads = jb_axis_of(c, JB_AXIS_PAYLOADS),
        .condition = jb_axis_of(c, JB_AXIS_CONDITION),
        .right_dropped = 1 - c->values[JB_AXIS_RIGHT_KEEP],
        .seed = jb_axis_of(c, JB_AXIS_SEED),
    };
}

jb_request jb_request_of(const jb_case *c) {
    const size_t build = jb_axis_of(c, JB_AXIS_BUILD);
    const bool any_filter = jb_axis_of(c, JB_AXIS_FILTER) == JB_FILTER_AUTO;
    return (jb_request){
        .method = {.strategy = jb_axis_of(c, JB_AXIS_STRATEGY),
                   .filter = any_filter ? JB_FILTER_NONE : jb_axis_of(c, JB_AXIS_FILTER),
                   .build = build == JB_BUILD_LEFT ? JB_LEFT : JB_RIGHT},
        .any_build = build == JB_BUILD_AUTO,
        .any_filter = any_filter,
        .spark = c->spark};
}

static void describe(jb_description *d, const char *format, const char *flag, const char *value) {
    const size_t used = strlen(d->text);
    if (*value)
        snprintf(d->text + used, sizeof d->text - used, format, flag, value);
}

static void describe_settings(jb_description *d, const char *format,
                              const jb_spark_settings *settings) {
    const jb_passage hints = jb_spell_hints(settings->hints);
    jb_passage quoted = {""};
    jb_say(&quoted, *hints.text && strstr(format, "--") ? "'%s'" : "%s", hints.text);
    describe(d, format, "hint", quoted.text);
    describe(d, format, "conf", jb_spell_conf(settings).text);
}

jb_description jb_describe_case(const jb_case *c, jb_axis first, jb_axis end, const char *format) {
    jb_description d = {""};
    for (jb_axis axis = first; axis < end; axis++) {
        const bool always = axis <= JB_AXIS_RIGHT_ROWS || axis == JB_AXIS_TYPE ||
                            axis == JB_AXIS_BACKEND || axis == JB_AXIS_STRATEGY;
        if (always || c->values[axis] != default_of(c, axis))
            describe(&d, format, jb_axes[axis].flag, jb_spell_value(axis, c->values[axis]).text);
        if (axis == JB_AXIS_STRATEGY)
            describe_settings(&d, format, &c->spark);
    }
    return d;
}
