// What Linux tells of its own state. `root` goes before each path, and is "" outside tests.
#pragma once

#include <hwloc.h>

// What this process could still take without swapping or passing the limit of any of its cgroups.
// SIZE_MAX if nothing tells.
size_t jb_available_memory(const char *root);

// Transparent huge pages, for this process: always, madvise, never or unknown.
const char *jb_huge_page_mode(const char *root);

// An AArch64 CPU has no name, only numbers for the designer and the design of its first core, which
// hwloc 2.9 does not read. Without those it is "unknown CPU".
void jb_name_cpu_by_numbers(const char *root, char *name, size_t size);

typedef struct {
    char name[32];
} jb_governor;

// The first frequency governor of these CPUs that is not `performance`; empty if there is none.
jb_governor jb_slow_governor(const char *root, hwloc_const_cpuset_t cpus);

// The time that these CPUs have spent on anything since the machine started, or lost to other
// virtual machines.
double jb_busy_seconds(const char *root, hwloc_const_cpuset_t cpus);
// The processor time of this process, and of the children that it has waited for.
double jb_own_seconds(void);
