#include "bench/shards.h"

#include <stdlib.h>
#include <string.h>

#include "plan/passage.h"
#include "runtime/error.h"

static const char SUBJECT[] = "missing shards: ";

// A longer list is cut short, so that the line stays readable.
enum { MOST_RANGES = 32 };

// The N of "I/N", or 0 if the name is no such thing.
static size_t count_in(const char *name) {
    const char *const slash = strchr(name, '/');
    const size_t count = slash ? strtoul(slash + 1, NULL, 10) : 0;
    return count <= JB_MOST_SHARDS ? count : 0;
}

static bool add_shard(json_t *shards, const json_t *shard) {
    const char *const name = json_string_value(shard);
    return !name || json_object_set_new(shards, name, json_true()) == 0;
}

bool jb_add_shards(json_t *shards, const json_t *context) {
    const json_t *const joined = json_object_get(context, "shards");
    for (size_t i = 0; i < json_array_size(joined); i++)
        JB_TRY(add_shard(shards, json_array_get(joined, i)));
    return add_shard(shards, json_object_get(context, "shard"));
}

static bool has_shard(const json_t *shards, size_t index, size_t count) {
    char name[48];
    snprintf(name, sizeof name, "%zu/%zu", index, count);
    return json_object_get(shards, name);
}

// As `sbatch --array` takes them: "2,5-7 of 8".
static void say_missing(jb_passage *missing, const json_t *shards, size_t count) {
    size_t ranges = 0;
    for (size_t first = 1, end; first <= count && ranges <= MOST_RANGES; first = end + 1) {
        for (end = first; end <= count && !has_shard(shards, end, count);)
            end++;
        if (end == first)
            continue;
        jb_say(missing, "%s", ranges ? "," : *missing->text ? " and " : "");
        if (++ranges > MOST_RANGES)
            jb_say(missing, "...");
        else if (end - first > 1)
            jb_say(missing, "%zu-%zu", first, end - 1);
        else
            jb_say(missing, "%zu", first);
    }
    if (ranges)
        jb_say(missing, " of %zu", count);
}

// The index of the warning, or the length of the list.
static size_t find_warning(const json_t *warnings) {
    size_t i = 0;
    for (; i < json_array_size(warnings); i++) {
        const char *const text = json_string_value(json_array_get(warnings, i));
        if (text && strncmp(text, SUBJECT, strlen(SUBJECT)) == 0)
            break;
    }
    return i;
}

// The first file may be an earlier export, whose warning is then out of date.
static bool replace_warning(json_t *context, const char *missing) {
    if (!json_is_array(json_object_get(context, "warnings")))
        JB_TRY(json_object_set_new(context, "warnings", json_array()) == 0);
    json_t *const warnings = json_object_get(context, "warnings");
    json_array_remove(warnings, find_warning(warnings));
    return !*missing || json_array_insert_new(warnings, 0,
                                              json_sprintf("%s%s, so some cases may be absent",
                                                           SUBJECT, missing)) == 0;
}

bool jb_record_shards(json_t *context, json_t *shards) {
    if (!json_object_size(shards))
        return true;
    JB_TRY(json_object_set_new(context, "shards", json_array()) == 0);
    bool counted[JB_MOST_SHARDS + 1] = {0}; // a folder may mix sweeps of different counts
    jb_passage missing = {""};
    const char *name;
    json_t *unused;
    json_object_foreach (shards, name, unused) {
        JB_TRY(json_array_append_new(json_object_get(context, "shards"), json_string(name)) == 0);
        const size_t count = count_in(name);
        if (!counted[count])
            say_missing(&missing, shards, count);
        counted[count] = true;
    }
    return replace_warning(context, missing.text);
}

const char *jb_missing_shards(const json_t *context) {
    const json_t *const warnings = json_object_get(context, "warnings");
    return json_string_value(json_array_get(warnings, find_warning(warnings)));
}
