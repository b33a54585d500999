// What a reader should know before believing a comparison.
#include <math.h>
#include <string.h>

#include "bench/changes.h"

// A kernel's own share of the memory varies a little from one boot to the next.
static const double MEMORY_TOLERANCE = 0.1;

typedef struct {
    const json_t *contexts[2];
    jb_arena *arena;
    jb_error *error;
    const char *list; // of the differences so far, or NULL
} differences;

static const char *text_or(const json_t *object, const char *key, const char *absent) {
    const char *const text = jb_text_in(object, key);
    return text ? text : absent;
}

static const char *spell(const differences *d, const json_t *value) {
    return json_is_string(value) ? json_string_value(value)
                                 : jb_format(d->arena, d->error, "%.16g", json_number_value(value));
}

// What only one run records is no difference.
static void add_difference(differences *d, const char *what, const json_t *before,
                           const json_t *after) {
    if (!before || !after || json_equal(before, after))
        return;
    const char *const was = spell(d, before), *const is = spell(d, after);
    if (was && is)
        d->list = jb_format(d->arena, d->error, "%s%s%s %s, was %s", d->list ? d->list : "",
                            d->list ? "; " : "", what, is, was);
}

static void compare_field(differences *d, const char *what, const json_t *const objects[2],
                          const char *key) {
    add_difference(d, what, json_object_get(objects[JB_OLD], key),
                   json_object_get(objects[JB_NEW], key));
}

static void compare_devices(differences *d, const char *what, const char *key) {
    const json_t *const before = json_object_get(d->contexts[JB_OLD], "devices");
    const json_t *const after = json_object_get(d->contexts[JB_NEW], "devices");
    for (size_t i = 0; i < json_array_size(before); i++)
        compare_field(d, what,
                      (const json_t *[]){json_array_get(before, i), json_array_get(after, i)}, key);
}

static void compare_hardware(differences *d) {
    const json_t *const topologies[] = {json_object_get(d->contexts[JB_OLD], "topology"),
                                        json_object_get(d->contexts[JB_NEW], "topology")};
    compare_field(d, "CPU", topologies, "model");
    compare_field(d, "cores", topologies, "cores");
    compare_field(d, "hardware threads", topologies, "hardware_threads");
    compare_field(d, "NUMA nodes", topologies, "numa_nodes");
    compare_field(d, "L2 bytes", topologies, "l2_bytes");
    compare_field(d, "L3 bytes", topologies, "l3_bytes");
    const double before = jb_number_in(topologies[JB_OLD], "memory_bytes");
    const double after = jb_number_in(topologies[JB_NEW], "memory_bytes");
    if (fabs(after - before) > MEMORY_TOLERANCE * before)
        compare_field(d, "memory bytes", topologies, "memory_bytes");
    compare_devices(d, "device", "name");
}

static void compare_software(differences *d) {
    compare_field(d, "compiler", d->contexts, "compiler");
    compare_field(d, "flags", d->contexts, "flags");
    compare_field(d, "huge pages", d->contexts, "huge_pages");
    compare_field(d, "jemalloc", d->contexts, "jemalloc");
    compare_devices(d, "driver", "driver");
}

// Whether there was any difference.
static bool give_notice(jb_changes *changes, differences *d, const char *heading) {
    JB_TRY(d->list);
    changes->notices[changes->notice_count++] =
        jb_format(d->arena, d->error, "%s: %s.", heading, d->list);
    d->list = NULL;
    return true;
}

bool jb_compare_contexts(jb_changes *changes, jb_error *error) {
    differences d = {.arena = &changes->arena, .error = error};
    const char *engines[2];
    for (jb_age age = JB_OLD; age <= JB_NEW; age++) {
        const json_t *const context = json_object_get(changes->runs[age].root, "context");
        const json_t *const engine = json_object_get(context, "engine");
        const char *const commit = engine ? "" : text_or(context, "commit", "");
        d.contexts[age] = context;
        engines[age] = text_or(engine, "name", "joinbench");
        changes->builds[age] = jb_format(d.arena, error, "%s %s%s%s", engines[age],
                                         text_or(engine ? engine : context, "version", "?"),
                                         *commit ? " at " : "", commit);
    }
    const bool one_engine = strcmp(engines[JB_OLD], engines[JB_NEW]) == 0;
    compare_hardware(&d);
    const bool one_machine =
        !give_notice(changes, &d, "The hardware differs, so this compares machines too");
    if (one_engine)
        compare_software(&d);
    give_notice(changes, &d, "The set-up differs");
    changes->alike = changes->gated || (one_engine && one_machine);
    return !jb_failed(error);
}
