// The part of the machine that this process may use, as hwloc sees it.
#pragma once

#include <hwloc.h>

#include "runtime/error.h"

typedef struct {
    hwloc_topology_t hwloc;
    char model[128];
    size_t packages, numa_nodes, cores, hardware_threads;
    size_t l1_bytes, l2_bytes, l3_bytes; // one data cache of each level
    size_t memory_bytes;
} jb_topology;

typedef enum { JB_PIN_SPREAD, JB_PIN_COMPACT, JB_PIN_NONE } jb_pin;

bool jb_topology_load(jb_topology *topology, jb_error *error);
void jb_topology_release(jb_topology *topology);

// The hardware thread (by the system's number) of each of `threads` workers, or -1 for none.
// Spread keeps workers as far apart as it can; compact fills one core, cache and package at a time.
void jb_topology_place(const jb_topology *topology, jb_pin pin, size_t threads, int *places);

// Binds the calling thread to one hardware thread, or with -1 to all the usable ones.
bool jb_topology_bind(const jb_topology *topology, int place);
