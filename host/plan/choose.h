// `auto`: filling in what the user left open.
#pragma once

#include "join/method.h"
#include "kernels/cpu/kernels.h"
#include "plan/passage.h"
#include "plan/spark/settings.h"
#include "runtime/device.h"
#include "runtime/pool.h"

typedef struct {
    jb_method method; // its strategy may be JB_STRATEGY_AUTO
    bool any_build, any_filter;
    jb_spark_settings spark; // for JB_STRATEGY_SPARK, which execution.c resolves before jb_choose
} jb_request;

// The method that the tables' sizes alone suggest. There is no device for a join on the CPU.
jb_method jb_choose_method(const jb_request *request, const jb_query *query, jb_pool *pool,
                           const jb_device_info *device);

// The method to run, which for `auto` on the CPU rests on a sample of the tables too. It is
// explained in `why`, if that is given.
bool jb_choose(jb_method *method, jb_passage *why, const jb_request *request, const jb_query *query,
               jb_pool *pool, jb_isa isa, const jb_device_info *device, jb_error *error);
