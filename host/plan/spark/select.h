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

// Every worker has the whole of a broadcast side, so none can tell that a row has no match at all.
bool jb_spark_may_broadcast(jb_join_type type, jb_side side);

// Why adaptive execution gives itself JB_HINT_NO_BROADCAST.
#define JB_SPARK_VETO "Too few partitions have any rows for a broadcast to pay"
