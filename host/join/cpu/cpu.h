// Joins on the CPU.
#pragma once

#include "join/method.h"
#include "kernels/cpu/kernels.h"
#include "runtime/pool.h"
#include "table/result.h"

// The method must name a strategy, and have no obstacle. The ISA must be one that this CPU runs.
bool jb_cpu_join(const jb_query *query, const jb_method *method, jb_pool *pool, jb_isa isa,
                 jb_result *result, jb_profile *profile, jb_error *error);
