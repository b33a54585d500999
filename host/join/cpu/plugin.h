// The strategy that hands the finding of pairs to a plug-in (see joinbench.h).
#pragma once

#include "join/cpu/sink.h"
#include "join/method.h"

// Why the method's plug-in cannot run the query, or NULL if it can.
const char *jb_plugin_obstacle(const jb_method *method, const jb_query *query, bool on_device);

void jb_run_plugin(jb_job *job);
