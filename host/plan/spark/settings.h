// What a user tells Spark's planner: join hints, and settings under Spark's own names.
#pragma once

#include "plan/passage.h"

typedef enum {
    JB_HINT_NONE,
    JB_HINT_BROADCAST,
    JB_HINT_MERGE,
    JB_HINT_SHUFFLE_HASH,
    JB_HINT_REPLICATE,
    JB_USER_HINTS,
    // Adaptive execution gives these to itself.
    JB_HINT_NO_BROADCAST = JB_USER_HINTS,
    JB_HINT_PREFER_SHUFFLE_HASH,
} jb_hint;

typedef enum {
    JB_SPARK_BROADCAST_BYTES,
    JB_SPARK_PARTITIONS,
    JB_SPARK_PREFER_SORT_MERGE,
    JB_SPARK_SHUFFLE_HASH_FACTOR,
    JB_SPARK_HASH_NOT_IN,
    JB_SPARK_ADAPTIVE,
    JB_SPARK_ADAPTIVE_BROADCAST_BYTES,
    JB_SPARK_FILLED_RATIO,
    JB_SPARK_LOCAL_MAP_BYTES,
    JB_SPARK_ADVISORY_BYTES,
    JB_SPARK_SKEW,
    JB_SPARK_SKEW_BYTES,
    JB_SPARK_SKEW_FACTOR,
    JB_SPARK_BLOOM,
    JB_SPARK_CREATING_BYTES,
    JB_SPARK_PRUNED_BYTES,
    JB_SPARK_SEMI_JOIN,
    JB_SPARK_SETTINGS
} jb_spark_setting;

// Zeroed, it is Spark's defaults and no hint.
typedef struct {
    jb_hint hints[2];
    bool given[JB_SPARK_SETTINGS];
    double values[JB_SPARK_SETTINGS];
} jb_spark_settings;

// Bytes, a number, or 0 and 1 for false and true.
double jb_spark_value(const jb_spark_settings *settings, jb_spark_setting setting);

// Adds hints such as "BROADCAST(r), MERGE(l)". As in Spark, a table keeps the first that it gets.
// `origin` starts any message.
bool jb_parse_hints(jb_spark_settings *settings, const char *text, const char *origin,
                    jb_error *error);

// Adds a comma list of KEY=VALUE.
bool jb_parse_conf(jb_spark_settings *settings, const char *text, const char *origin,
                   jb_error *error);

// Reads a size as Spark does: a whole number, and any of b, k, kb, kib, m, ... pib in either case.
bool jb_read_spark_bytes(const char *text, double *bytes);

// Each setting of `over` replaces that of `settings`; its hints, if it has any, replace them all.
void jb_override_settings(jb_spark_settings *settings, const jb_spark_settings *over);

bool jb_same_settings(const jb_spark_settings *a, const jb_spark_settings *b);

static inline bool jb_any_settings(const jb_spark_settings *settings) {
    return !jb_same_settings(settings, &(jb_spark_settings){0});
}

// As --hint and --conf would take them, with no spaces; empty if none is given.
jb_passage jb_spell_hints(const jb_hint hints[2]);
jb_passage jb_spell_conf(const jb_spark_settings *settings);
