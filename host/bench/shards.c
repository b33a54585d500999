#include "bench/shards.h"

#include <stdlib.h>
#include <string.h>

#include "bench/fields.h"
#include "bench/warnings.h"
#include "plan/passage.h"
#include "runtime/error.h"

static const char MISSING[] = "missing shards: ", UNFINISHED[] = "unfinished work: ";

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

static bool is_about(const json_t *warning, const char *subject) {
    const char *const text = json_string_value(warning);
    return text && strncmp(text, subject, strlen(subject)) == 0;
}

// Puts the text first, in place of what an earlier run or export said. NULL leaves nothing.
static bool replace_warning(json_t *context, const char *subject, const char *text) {
    json_t *const warnings = jb_warnings_of(context);
    for (size_t i = json_array_size(warnings); i-- > 0;)
        if (is_about(json_array_get(warnings, i), subject))
            json_array_remove(warnings, i);
    return !text || json_array_insert_new(warnings, 0, json_sprintf("%s%s", subject, text)) == 0;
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
    const bool any = *missing.text;
    jb_say(&missing, ", so some cases may be absent");
    return replace_warning(context, MISSING, any ? missing.text : NULL);
}

bool jb_mark_unfinished(json_t *context, bool unfinished) {
    const char *const shard = jb_text_in(context, "shard");
    jb_passage text = {""};
    jb_say(&text, "%s%s did not reach its end, so some cases may be absent",
           shard ? "shard " : "the run", shard ? shard : "");
    return replace_warning(context, UNFINISHED, unfinished ? text.text : NULL);
}

bool jb_pass_on_warnings(json_t *context, const json_t *piece) {
    const json_t *const warnings = json_object_get(piece, "warnings");
    JB_TRY(jb_warnings_of(context));
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        json_t *const warning = json_array_get(warnings, i);
        if (is_about(warning, UNFINISHED))
            JB_TRY(json_array_append(jb_warnings_of(context), warning) == 0);
        else
            jb_warn(context, json_incref(warning));
    }
    return true;
}

bool jb_warns_of_absence(const json_t *warning) {
    return is_about(warning, MISSING) || is_about(warning, UNFINISHED);
}
