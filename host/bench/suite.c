#include "bench/suite.h"

#include <jansson.h>
#include <string.h>
#include <unistd.h>

enum { SUITE_FORMAT = 1 };

typedef struct {
    const char *name;
    jb_cases *cases;
    bool *any_spark;
    jb_arena *scratch; // lasts as long as the grid that is being read
    jb_error *error;
} suite;

static const char *origin_of(const suite *s, const char *key) {
    return jb_format(s->scratch, s->error, "%s: \"%s\"", s->name, key);
}

static const char *scalar_text(const suite *s, const json_t *value, const char *origin) {
    if (json_is_number(value))
        return jb_format(s->scratch, s->error, "%.16g", json_number_value(value));
    if (!json_is_string(value))
        jb_set_error(s->error, "%s must be a string, a number or a list of them", origin);
    return json_string_value(value);
}

// A value that is not a list is its own only item.
static const char *item_text(const suite *s, const json_t *value, size_t index,
                             const char *origin) {
    return scalar_text(s, json_is_array(value) ? json_array_get(value, index) : value, origin);
}

static bool read_axis(const suite *s, jb_grid *grid, const char *key, const json_t *value) {
    size_t axis = 0;
    while (axis < JB_AXES && strcmp(jb_axes[axis].flag, key) != 0)
        axis++;
    if (axis == JB_AXES)
        return JB_FAIL(s->error, "%s: \"%s\" is not an axis; `joinbench run --help` lists them",
                       s->name, key);
    const char *const origin = origin_of(s, key);
    JB_TRY(origin);
    grid->axes[axis] = (jb_values){0};
    for (size_t i = 0; i < jb_max(json_array_size(value), 1); i++) {
        const char *const text = item_text(s, value, i, origin);
        JB_TRY(text &&
               jb_parse_values(&grid->axes[axis], axis, text, origin, s->scratch, s->error));
    }
    return true;
}

// "hint" and "conf" take what their flags do, or a list of that; "conf" also takes an object.
static bool read_settings(const suite *s, jb_grid *grid, const char *key, json_t *value) {
    const char *const origin = origin_of(s, key);
    JB_TRY(origin);
    const bool hint = strcmp(key, "hint") == 0, keyed = !hint && json_is_object(value);
    jb_spark_settings own = {0};
    const char *name;
    json_t *item;
    json_object_foreach (keyed ? value : NULL, name, item) {
        const char *text = json_is_boolean(item) ? (json_is_true(item) ? "true" : "false")
                                                 : scalar_text(s, item, origin);
        JB_TRY(text && (text = jb_format(s->scratch, s->error, "%s=%s", name, text)));
        JB_TRY(jb_parse_conf(&own, text, origin, s->error));
    }
    for (size_t i = 0; !keyed && i < jb_max(json_array_size(value), 1); i++) {
        const char *const text = item_text(s, value, i, origin);
        JB_TRY(text && (hint ? jb_parse_hints : jb_parse_conf)(&own, text, origin, s->error));
    }
    jb_override_settings(&grid->spark, &own);
    return true;
}

static bool read_grid(const suite *s, jb_grid *grid, json_t *object) {
    if (!json_is_object(object))
        return JB_FAIL(s->error, "%s: each case must be a JSON object", s->name);
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        if (strcmp(key, "repetitions") == 0 || (strcmp(key, "name") == 0 && !json_is_string(value)))
            return JB_FAIL(s->error,
                           "%s: \"name\" takes a string, and \"repetitions\" goes at the top",
                           s->name);
        if (strcmp(key, "name") == 0)
            JB_TRY(grid->label =
                       jb_format(&s->cases->arena, s->error, "%s", json_string_value(value)));
        else if (strcmp(key, "hint") == 0 || strcmp(key, "conf") == 0)
            JB_TRY(read_settings(s, grid, key, value));
        else if (strcmp(key, "description") != 0)
            JB_TRY(read_axis(s, grid, key, value));
    }
    return true;
}

static bool add_grid(const suite *s, jb_grid grid, const jb_grid *flags) {
    for (size_t axis = 0; axis < JB_AXES; axis++)
        if (flags->axes[axis].count)
            grid.axes[axis] = flags->axes[axis];
    jb_override_settings(&grid.spark, &flags->spark);
    if (jb_grid_has_spark(&grid))
        *s->any_spark = true;
    else
        grid.spark = (jb_spark_settings){0};
    return jb_add_cases(s->cases, &grid, s->error);
}

static bool add_listed(suite s, jb_grid grid, json_t *object, const jb_grid *flags) {
    jb_arena own = {0};
    s.scratch = &own;
    const bool added = read_grid(&s, &grid, object) && add_grid(&s, grid, flags);
    jb_arena_release(&own);
    return added;
}

// Takes the keys that belong to the whole suite out of it, which leaves the axes that all share.
static bool read_suite(const suite *s, json_t *root, json_t *list, const jb_grid *flags,
                       double *repetitions) {
    if (!json_is_object(root) || (list && !json_array_size(list)))
        return JB_FAIL(s->error, "%s must be a JSON object, with any \"cases\" in a list", s->name);
    const json_t *const format = json_object_get(root, "format");
    if (format && json_number_value(format) != SUITE_FORMAT)
        return JB_FAIL(s->error, "%s is not in suite format %d; it may be from a newer joinbench",
                       s->name, SUITE_FORMAT);
    const json_t *const count = json_object_get(root, "repetitions");
    const char *const origin = origin_of(s, "repetitions");
    const char *const text = count && origin ? scalar_text(s, count, origin) : NULL;
    JB_TRY(!count ||
           (text && jb_parse_count(text, 1, JB_MAX_REPETITIONS, origin, repetitions, s->error)));
    json_object_del(root, "format");
    json_object_del(root, "repetitions");
    json_object_del(root, "cases");
    jb_grid shared = {0};
    JB_TRY(read_grid(s, &shared, root));
    for (size_t i = 0; i < json_array_size(list); i++)
        JB_TRY(add_listed(*s, shared, json_array_get(list, i), flags));
    return list || add_grid(s, shared, flags);
}

static const char *suite_text(const suite *s) {
    char names[256] = "";
    for (const jb_embedded_file *file = jb_suites; file->name; file++) {
        if (strcmp(file->name, s->name) == 0)
            return file->text;
        snprintf(strchr(names, '\0'), sizeof names - strlen(names), ", %s", file->name);
    }
    if (access(s->name, F_OK) != 0) {
        jb_set_error(s->error, "'%s' is neither a file nor one of the suites %s", s->name,
                     names + 2);
        return NULL;
    }
    size_t size;
    const char *const text = jb_read_file(s->scratch, s->name, &size, s->error);
    return text ? jb_skip_byte_order_mark(text) : NULL;
}

bool jb_add_suite(jb_cases *cases, const char *name, const jb_grid *flags, double *repetitions,
                  jb_error *error) {
    bool any_spark = false;
    const suite s = {name, cases, &any_spark, &cases->arena, error};
    const char *const text = suite_text(&s);
    JB_TRY(text);
    json_error_t problem;
    json_t *const root = json_loads(text, JSON_REJECT_DUPLICATES, &problem);
    if (!root)
        return JB_FAIL(error, "%s line %d: %s", name, problem.line, problem.text);
    json_t *const list = json_incref(json_object_get(root, "cases"));
    const bool added = read_suite(&s, root, list, flags, repetitions);
    json_decref(list);
    json_decref(root);
    return added && jb_check_settings(&flags->spark, any_spark, error);
}
