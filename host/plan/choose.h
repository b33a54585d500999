// `auto`: filling in what the user left open.
#pragma once

#include "join/method.h"
#include "kernels/cpu/kernels.h"
#include "plan/spark/settings.h"
#include "runtime/device.h"
#include "runtime/pool.h"

typedef struct {
    jb_method method; // its strategy may be JB_STRATEGY_AUTO
    bool any_build, any_filter;
    jb_spark_settings spark; // for JB_STRATEGY_SPARK, which execution.c resolves before jb_choose
} jb_request;

typedef struct {
    char text[512];
} jb_reason;

bool jb_choose(jb_method *method, jb_reason *why, const jb_request *request, const jb_query *query,
               jb_pool *pool, jb_isa isa, const jb_device_info *device, jb_error *error);

// The strategy and the build side, from the sizes of the tables and of the caches. There is
// no device for a join on the CPU.
jb_method jb_choose_method(const jb_request *request, const jb_query *query,
                           const jb_topology *topology, const jb_device_info *device);

// Adds a Bloom filter if a sample shows that it would turn enough rows away. A device, whose input
// the host may not look at, gets the filter on trial.
bool jb_choose_filter(jb_method *method, const jb_query *query, jb_pool *pool, jb_isa isa,
                      bool on_device, jb_error *error);
