// Spark's rules for choosing a strategy and a runtime filter. They see only sizes, types and hints.
#pragma once

#include "join/method.h"
#include "plan/spark/inputs.h"
#include "plan/spark/settings.h"

typedef struct {
    jb_strategy strategy;
    jb_side build; // JB_CONSTANT for sort-merge and cartesian, which have none in Spark
    jb_filter filter;
    jb_side pruned; // by the filter
    bool splits_skew;
} jb_spark_plan;

// What a selection goes by: first the estimates and the user's hints, and later what was measured.
typedef struct {
    const jb_spark_inputs *inputs;
    const jb_spark_settings *settings;
    jb_hint hints[2];
    double bytes[2], broadcast_bytes;
} jb_spark_facts;

// Sets the strategy and the build side, and says why.
void jb_spark_select(jb_spark_plan *plan, const jb_spark_facts *facts, jb_passage *why);

// Adds a runtime filter if Spark would, and then says why.
void jb_spark_add_filter(jb_spark_plan *plan, const jb_spark_facts *facts, jb_passage *why);

bool jb_spark_may_broadcast(jb_join_type type, jb_side side);

static inline const char *jb_side_name(jb_side side) {
    return side == JB_LEFT ? "left" : side == JB_RIGHT ? "right" : NULL;
}

typedef struct {
    char text[24];
} jb_size_text;

// In Spark's units, which are powers of 1024: "10 MB".
jb_size_text jb_spell_size(double bytes);
