#include "plan/spark/settings.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "runtime/basics.h"
#include "table/number.h"

typedef enum { FLAG, BYTES, COUNT, RATIO } value_kind;

// Each worker keeps a counter for each partition.
enum { MOST_COUNT = 1 << 20 };

// Of a key or a value: three times the longest key of ours.
enum { LONGEST_ITEM = 256 };

// A key outside spark.sql that is this close to one of ours is a slip, and not another setting.
enum { MOST_SLIPS = 4 };

#define SQL "spark.sql."
#define MB 0x1p20
#define BLANKS " \t\r\n"

static const struct {
    const char *key;
    value_kind kind;
    double fallback;
} known[JB_SPARK_SETTINGS] = {
    [JB_SPARK_BROADCAST_BYTES] = {SQL "autoBroadcastJoinThreshold", BYTES, 10 * MB},
    [JB_SPARK_PARTITIONS] = {SQL "shuffle.partitions", COUNT, 200},
    [JB_SPARK_PREFER_SORT_MERGE] = {SQL "join.preferSortMergeJoin", FLAG, true},
    [JB_SPARK_SHUFFLE_HASH_FACTOR] = {SQL "shuffledHashJoinFactor", COUNT, 3},
    [JB_SPARK_HASH_NOT_IN] = {SQL "optimizeNullAwareAntiJoin", FLAG, true},
    [JB_SPARK_ADAPTIVE] = {SQL "adaptive.enabled", FLAG, true},
    [JB_SPARK_ADAPTIVE_BROADCAST_BYTES] = {SQL "adaptive.autoBroadcastJoinThreshold", BYTES, 0},
    [JB_SPARK_FILLED_RATIO] = {SQL "adaptive.nonEmptyPartitionRatioForBroadcastJoin", RATIO, 0.2},
    [JB_SPARK_LOCAL_MAP_BYTES] = {SQL "adaptive.maxShuffledHashJoinLocalMapThreshold", BYTES, 0},
    [JB_SPARK_ADVISORY_BYTES] = {SQL "adaptive.advisoryPartitionSizeInBytes", BYTES, 64 * MB},
    [JB_SPARK_SKEW] = {SQL "adaptive.skewJoin.enabled", FLAG, true},
    [JB_SPARK_SKEW_BYTES] = {SQL "adaptive.skewJoin.skewedPartitionThresholdInBytes", BYTES,
                             256 * MB},
    [JB_SPARK_SKEW_FACTOR] = {SQL "adaptive.skewJoin.skewedPartitionFactor", RATIO, 5},
    [JB_SPARK_BLOOM] = {SQL "optimizer.runtime.bloomFilter.enabled", FLAG, true},
    [JB_SPARK_CREATING_BYTES] = {SQL "optimizer.runtime.bloomFilter.creationSideThreshold", BYTES,
                                 10 * MB},
    [JB_SPARK_PRUNED_BYTES] = {SQL "optimizer.runtime.bloomFilter.applicationSideScanSizeThreshold",
                               BYTES, 10240 * MB},
    [JB_SPARK_SEMI_JOIN] = {SQL "optimizer.runtimeFilter.semiJoinReduction.enabled", FLAG, false},
};

static const char *const hint_names[JB_USER_HINTS][3] = {
    [JB_HINT_BROADCAST] = {"BROADCAST", "BROADCASTJOIN", "MAPJOIN"},
    [JB_HINT_MERGE] = {"MERGE", "MERGEJOIN", "SHUFFLE_MERGE"},
    [JB_HINT_SHUFFLE_HASH] = {"SHUFFLE_HASH"},
    [JB_HINT_REPLICATE] = {"SHUFFLE_REPLICATE_NL"},
};

static const char units[] = "kmgtp";

double jb_spark_value(const jb_spark_settings *settings, jb_spark_setting setting) {
    if (setting == JB_SPARK_ADAPTIVE_BROADCAST_BYTES && !settings->given[setting])
        setting = JB_SPARK_BROADCAST_BYTES;
    return settings->given[setting] ? settings->values[setting] : known[setting].fallback;
}

static jb_hint hint_named(const char *name, size_t length) {
    for (jb_hint hint = JB_HINT_BROADCAST; hint < JB_USER_HINTS; hint++)
        for (size_t i = 0; i < JB_COUNT(hint_names[hint]) && hint_names[hint][i]; i++)
            if (strncasecmp(name, hint_names[hint][i], length) == 0 && !hint_names[hint][i][length])
                return hint;
    return JB_HINT_NONE;
}

static const char *skip(const char *text, const char *bytes) {
    return text + strspn(text, bytes);
}

bool jb_parse_hints(jb_spark_settings *settings, const char *text, const char *origin,
                    jb_error *error) {
    const char *at = skip(text, BLANKS "/*+"); // it may be pasted with its SQL comment
    do {
        const size_t length = strcspn(at, BLANKS "(,");
        const jb_hint hint = hint_named(at, length);
        if (!hint)
            return JB_FAIL(error,
                           "%s: '%.*s' is not one of BROADCAST, MERGE, SHUFFLE_HASH, "
                           "SHUFFLE_REPLICATE_NL",
                           origin, (int)length, at);
        at = skip(at + length, BLANKS);
        bool named = false;
        for (char before = '('; *at == before; before = ',', at = skip(at + 1, BLANKS)) {
            at = skip(at + 1, BLANKS);
            if (!(named = *at && strchr("lLrR", *at)))
                break;
            jb_hint *const own = &settings->hints[tolower(*at) == 'r'];
            *own = *own ? *own : hint;
        }
        if (!named || *at != ')')
            return JB_FAIL(error, "%s: '%s' must name the table l or r, as in %s(r)", origin, text,
                           hint_names[hint][0]);
        at = skip(at + 1, BLANKS ",*/");
    } while (*at);
    return true;
}

bool jb_read_spark_bytes(const char *text, double *bytes) {
    const char *const digits = text + (*text == '-'), *unit = skip(digits, "0123456789");
    if (unit == digits)
        return false;
    const char *const scale = strchrnul(units, tolower((unsigned char)*unit));
    const int exponent = *scale ? 10 * (int)(scale - units + 1) : 0;
    *bytes = ldexp(strtod(text, NULL), exponent) + 0.0; // "-0" is 0
    unit += *scale != '\0';
    return fabs(*bytes) <= 0x1p63 &&
           (!*unit || strcasecmp(unit, "b") == 0 || (*scale && strcasecmp(unit, "ib") == 0));
}

// What the value should have been, or NULL if it is that.
static const char *read_value(value_kind kind, const char *text, double *value) {
    if (kind == BYTES)
        return jb_read_spark_bytes(text, value) ? NULL : "a whole size such as 64MB, 512k or -1";
    if (kind == FLAG) {
        *value = strcasecmp(text, "true") == 0;
        return *value || strcasecmp(text, "false") == 0 ? NULL : "true or false";
    }
    char *end;
    *value = kind == COUNT ? (double)strtol(text, &end, 10) : strtod(text, &end);
    const bool read = end > text && !*end;
    if (kind == COUNT)
        return read && *value >= 1 && *value <= MOST_COUNT ? NULL
                                                           : "a whole number from 1 to 1048576";
    return read && *value >= 0 && isfinite(*value) ? NULL : "a number from 0 up";
}

// Levenshtein's, whatever the case.
static size_t edit_distance(const char *a, const char *b) {
    size_t row[LONGEST_ITEM + 1];
    const size_t length = strlen(b);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            const size_t swapped = diagonal + (strncasecmp(a, b + j - 1, 1) != 0);
            diagonal = row[j];
            row[j] = jb_min(swapped, jb_min(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

// Keys outside spark.sql are passed over, so that a job's whole configuration can be given.
static bool check_unknown_key(const char *key, const char *origin, jb_error *error) {
    size_t least = SIZE_MAX;
    const char *nearest = NULL;
    for (jb_spark_setting i = 0; i < JB_SPARK_SETTINGS; i++) {
        const size_t distance = jb_min(edit_distance(key, known[i].key),
                                       edit_distance(key, known[i].key + strlen(SQL)));
        if (distance < least) {
            least = distance;
            nearest = known[i].key;
        }
    }
    return (strncmp(key, "spark.", strlen("spark.")) == 0 &&
            strncasecmp(key, SQL, strlen(SQL)) != 0 && least > MOST_SLIPS) ||
           JB_FAIL(error, "%s: '%s' is not a setting that joinbench knows; the nearest is %s",
                   origin, key, nearest);
}

static void copy_trimmed(char copy[LONGEST_ITEM], const char *begin, const char *end) {
    const jb_text text = jb_trim((jb_text){begin, (size_t)(end - begin)});
    snprintf(copy, LONGEST_ITEM, "%.*s", (int)text.length, text.bytes);
}

static bool set_value(jb_spark_settings *settings, const char *key, const char *value,
                      const char *origin, jb_error *error) {
    for (jb_spark_setting i = 0; i < JB_SPARK_SETTINGS; i++) {
        if (strcmp(key, known[i].key) != 0)
            continue;
        const char *const wanted = read_value(known[i].kind, value, &settings->values[i]);
        settings->given[i] = true;
        return !wanted || JB_FAIL(error, "%s: %s takes %s, not '%s'", origin, key, wanted, value);
    }
    return check_unknown_key(key, origin, error);
}

// A comma starts another setting only if a key and its = follow.
static const char *end_of_value(const char *value) {
    const char *end = strchrnul(value, ',');
    while (*end && end[1 + strcspn(end + 1, ",=")] != '=')
        end = strchrnul(end + 1, ',');
    return end;
}

bool jb_parse_conf(jb_spark_settings *settings, const char *text, const char *origin,
                   jb_error *error) {
    for (const char *end;; text = end + 1) {
        const char *const equals = strchr(text, '=');
        if (!equals)
            return JB_FAIL(error, "%s: '%s' is not KEY=VALUE", origin, text);
        end = end_of_value(equals);
        char key[LONGEST_ITEM], value[LONGEST_ITEM];
        copy_trimmed(key, text, equals);
        copy_trimmed(value, equals + 1, end);
        JB_TRY(set_value(settings, key, value, origin, error));
        if (!*end)
            return true;
    }
}

void jb_override_settings(jb_spark_settings *settings, const jb_spark_settings *over) {
    if (over->hints[JB_LEFT] || over->hints[JB_RIGHT])
        memcpy(settings->hints, over->hints, sizeof over->hints);
    for (jb_spark_setting i = 0; i < JB_SPARK_SETTINGS; i++)
        if (over->given[i]) {
            settings->given[i] = true;
            settings->values[i] = over->values[i];
        }
}

bool jb_same_settings(const jb_spark_settings *a, const jb_spark_settings *b) {
    for (jb_spark_setting i = 0; i < JB_SPARK_SETTINGS; i++)
        if (a->given[i] != b->given[i] || a->values[i] != b->values[i])
            return false;
    return memcmp(a->hints, b->hints, sizeof a->hints) == 0;
}

jb_passage jb_spell_hints(const jb_hint hints[2]) {
    jb_passage p = {""};
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++)
        if (hints[side] && hints[side] < JB_USER_HINTS)
            jb_say(&p, "%s%s(%c)", *p.text ? "," : "", hint_names[hints[side]][0], "lr"[side]);
    return p;
}

static void spell_value(jb_passage *p, value_kind kind, double value) {
    size_t scale = 0;
    for (; kind == BYTES && value > 0 && fmod(value, 1024) == 0 && units[scale]; scale++)
        value /= 1024;
    if (kind == FLAG)
        jb_say(p, "%s", value ? "true" : "false");
    else if (scale)
        jb_say(p, "%.0f%cB", value, toupper(units[scale - 1]));
    else
        jb_say(p, kind == RATIO ? "%.15g" : "%.0f", value);
}

jb_passage jb_spell_conf(const jb_spark_settings *settings) {
    jb_passage p = {""};
    for (jb_spark_setting i = 0; i < JB_SPARK_SETTINGS; i++) {
        if (!settings->given[i])
            continue;
        jb_say(&p, "%s%s=", *p.text ? "," : "", known[i].key);
        spell_value(&p, known[i].kind, settings->values[i]);
    }
    return p;
}
