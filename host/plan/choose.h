// `auto`: filling in what the user left open, from the sizes of the tables and of the caches.
#pragma once

#include "join/method.h"
#include "runtime/topology.h"

typedef struct {
    jb_method method; // its strategy may be JB_STRATEGY_AUTO
    bool any_build;   // the build side is open
} jb_request;

jb_method jb_choose_method(const jb_request *request, const jb_query *query,
                           const jb_topology *topology);
