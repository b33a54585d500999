#include "bench/changes.h"

#include <math.h>
#include <string.h>

#include "runtime/basics.h"

// The chance that any of the intervals of a comparison misses.
static const double RISK = 0.05;

// A smaller peak counts as this: a few bytes more on next to none are no regression.
static const double LEAST_BYTES = 64 << 10;

static double counted_bytes(const jb_saved_case *c) {
    return c->peak_bytes < LEAST_BYTES ? LEAST_BYTES : c->peak_bytes;
}

double jb_memory_change(const jb_saved_case *before, const jb_saved_case *after) {
    return log(counted_bytes(after) / counted_bytes(before));
}

static bool differ_in(const json_t *a, const json_t *b, const char *key) {
    return json_object_get(a, key) && json_object_get(b, key) &&
           !json_equal(json_object_get(a, key), json_object_get(b, key));
}

// What, besides the code's speed, may have changed a case's time.
static const char *explain(jb_changes *changes, const json_t *before, const json_t *after,
                           jb_error *error) {
    if (differ_in(before, after, "rows") || (changes->alike && differ_in(before, after, "sums")))
        return "the outputs differ, so the tables were not the same";
    static const char *const choices[] = {"strategy", "filter", "build", "backend"};
    for (size_t i = 0; i < JB_COUNT(choices); i++) {
        const char *const was = jb_text_in(json_object_get(before, "chosen"), choices[i]);
        const char *const is = jb_text_in(json_object_get(after, "chosen"), choices[i]);
        if (was && is && strcmp(was, is) != 0)
            return jb_format(&changes->arena, error, "%s %s, was %s", choices[i], is, was);
    }
    return NULL;
}

static void add_case(jb_changes *changes, const char *name, const char *label, jb_error *error) {
    const jb_saved_case *const before = jb_saved_find(&changes->runs[JB_OLD], name);
    const jb_saved_case *const after = jb_saved_find(&changes->runs[JB_NEW], name);
    jb_change *const c = &changes->cases[changes->count++];
    *c = (jb_change){.name = name, .label = label, .time.estimate = NAN, .memory.estimate = NAN};
    if (!after) {
        c->outcome = before ? JB_CHANGE_VANISHED : JB_CHANGE_SKIPPED;
        c->note = jb_skip_reason(&changes->runs[JB_NEW], name);
    } else if (after->wrong) {
        c->outcome = JB_CHANGE_WRONG;
    } else if (!before || before->wrong) {
        c->outcome = JB_CHANGE_ADDED;
        c->note =
            before ? "the old result was wrong" : jb_skip_reason(&changes->runs[JB_OLD], name);
    } else {
        c->outcome = JB_CHANGE_INCONCLUSIVE;
        c->note = explain(changes, before->typical, after->typical, error);
    }
}

// Adds `step` to how many cases have both a label and a part of a name, and returns the sum.
static json_int_t tally(json_t *counts, const char *label, const char *part, int length, int step) {
    char key[1024];
    snprintf(key, sizeof key, "%.*s/%s", length, part, label ? label : "");
    const json_int_t count = json_integer_value(json_object_get(counts, key)) + step;
    json_object_set_new_nocheck(counts, key, json_integer(count));
    return count;
}

// With a step of 1 it counts the parts of a case's name. With 0 it titles the case by those that
// some other case of its label lacks.
static bool visit_parts(jb_change *c, json_t *counts, int step, jb_arena *arena, jb_error *error) {
    const json_int_t siblings = tally(counts, c->label, "", 0, step);
    const char *title = c->label ? c->label : "";
    for (const char *part = c->name, *end; *part; part = end + (*end == '/')) {
        end = strchrnul(part, '/');
        const int length = (int)(end - part);
        if (length && tally(counts, c->label, part, length, step) < siblings && !step)
            JB_TRY(title =
                       jb_format(arena, error, "%s%s%.*s", title, *title ? " " : "", length, part));
    }
    c->title = *title ? title : c->name;
    return true;
}

static void title_cases(jb_changes *changes, jb_error *error) {
    json_t *const counts = json_object();
    for (int step = 1; step >= 0; step--)
        for (size_t i = 0; i < changes->count; i++)
            visit_parts(&changes->cases[i], counts, step, &changes->arena, error);
    json_decref(counts);
}

bool jb_match_cases(jb_changes *changes, jb_error *error) {
    const jb_saved_run *const before = &changes->runs[JB_OLD], *const after = before + 1;
    const json_t *const skipped = json_object_get(after->root, "skipped");
    const size_t most = before->count + after->count + json_array_size(skipped) + 1;
    JB_TRY(jb_compare_contexts(changes, error));
    JB_TRY(changes->cases = jb_allocate(&changes->arena, most * sizeof(jb_change), error));
    for (const jb_saved_case *c = after->cases; c < after->cases + after->count; c++)
        add_case(changes, c->name, c->label, error);
    for (const jb_saved_case *c = before->cases; c < before->cases + before->count; c++)
        if (!jb_saved_find(after, c->name))
            add_case(changes, c->name, c->label, error);
    for (size_t i = 0; i < json_array_size(skipped); i++) {
        const char *const name = jb_text_in(json_array_get(skipped, i), "name");
        if (name && !jb_saved_find(before, name) && !jb_saved_find(after, name))
            add_case(changes, name, jb_text_in(json_array_get(skipped, i), "label"), error);
    }
    title_cases(changes, error);
    return !jb_failed(error);
}

jb_outcome jb_judge(jb_interval change, double margin) {
    return change.low > margin                              ? JB_CHANGE_REGRESSED
           : change.high < -margin                          ? JB_CHANGE_IMPROVED
           : change.low >= -margin && change.high <= margin ? JB_CHANGE_SAME
                                                            : JB_CHANGE_INCONCLUSIVE;
}

// Few repetitions cannot bear a share of the risk. They get their widest interval, if that is good
// for the whole risk.
static bool compare_case(jb_changes *changes, jb_change *c, double share, jb_error *error) {
    double *logarithms[2];
    size_t counts[2];
    const jb_saved_case *sides[2];
    for (jb_age age = JB_OLD; age <= JB_NEW; age++) {
        const jb_saved_case *const saved = sides[age] = jb_saved_find(&changes->runs[age], c->name);
        counts[age] = saved->repetitions;
        c->seconds[age] = jb_quantile(saved->seconds, counts[age], 0.5);
        JB_TRY(logarithms[age] = jb_allocate(&changes->arena, counts[age] * sizeof(double), error));
        for (size_t i = 0; i < counts[age]; i++)
            logarithms[age][i] = log(saved->seconds[i]);
    }
    const double risk = fmin(RISK, fmax(share, jb_least_shift_risk(counts[0], counts[1])));
    JB_TRY(jb_shift_interval(&c->time, logarithms[JB_OLD], counts[JB_OLD], logarithms[JB_NEW],
                             counts[JB_NEW], risk, error));
    c->outcome = jb_judge(c->time, changes->margin);
    const double memory = jb_memory_change(sides[JB_OLD], sides[JB_NEW]);
    c->memory = (jb_interval){memory, memory, memory};
    if (changes->alike && memory > changes->margin)
        c->outcome = JB_CHANGE_REGRESSED;
    else if (changes->alike && memory < -changes->margin && c->outcome == JB_CHANGE_SAME)
        c->outcome = JB_CHANGE_IMPROVED;
    return true;
}

bool jb_compare_runs(jb_changes *changes, jb_error *error) {
    JB_TRY(jb_match_cases(changes, error));
    size_t common = 0;
    for (size_t i = 0; i < changes->count; i++)
        common += changes->cases[i].outcome == JB_CHANGE_INCONCLUSIVE;
    for (size_t i = 0; i < changes->count; i++)
        if (changes->cases[i].outcome == JB_CHANGE_INCONCLUSIVE)
            JB_TRY(compare_case(changes, &changes->cases[i], RISK / (double)common, error));
    return true;
}

void jb_changes_release(jb_changes *changes) {
    jb_saved_release(&changes->runs[JB_OLD]);
    jb_saved_release(&changes->runs[JB_NEW]);
    jb_arena_release(&changes->arena);
}

bool jb_change_fails(const jb_changes *changes, const jb_change *c) {
    return c->outcome == JB_CHANGE_WRONG || c->outcome == JB_CHANGE_CRASHED ||
           (c->outcome == JB_CHANGE_REGRESSED && changes->alike) ||
           (c->outcome == JB_CHANGE_VANISHED && changes->gated);
}

size_t jb_count_failures(const jb_changes *changes) {
    size_t failures = 0;
    for (size_t i = 0; i < changes->count; i++)
        failures += jb_change_fails(changes, &changes->cases[i]);
    return failures;
}
