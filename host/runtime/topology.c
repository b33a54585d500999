#include "runtime/topology.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "runtime/basics.h"
#include "runtime/system.h"

// For machines that do not tell their cache sizes: the smallest in current servers.
enum { ASSUMED_L1 = 32 << 10, ASSUMED_L2 = 512 << 10, ASSUMED_L3 = 8 << 20 };

static size_t count_of(hwloc_topology_t hwloc, hwloc_obj_type_t type) {
    const int count = hwloc_get_nbobjs_by_type(hwloc, type);
    return count > 0 ? (size_t)count : 1;
}

static size_t cache_bytes(hwloc_topology_t hwloc, hwloc_obj_type_t level, size_t assumed) {
    const struct hwloc_obj *const cache = hwloc_get_obj_by_type(hwloc, level, 0);
    return cache && cache->attr->cache.size ? cache->attr->cache.size : assumed;
}

// hwloc leaves out what cgroups forbid; this leaves out what `taskset` does.
static void restrict_to_binding(hwloc_topology_t hwloc) {
    hwloc_cpuset_t bound = hwloc_bitmap_alloc();
    if (bound && hwloc_get_cpubind(hwloc, bound, HWLOC_CPUBIND_THREAD) == 0)
        hwloc_topology_restrict(hwloc, bound, 0);
    hwloc_bitmap_free(bound);
}

bool jb_topology_load(jb_topology *topology, jb_error *error) {
    hwloc_topology_t hwloc;
    if (hwloc_topology_init(&hwloc) != 0)
        return JB_FAIL(error, "hwloc could not start: %s", strerror(errno));
    if (hwloc_topology_load(hwloc) != 0) {
        jb_set_error(error, "hwloc could not read the topology: %s", strerror(errno));
        hwloc_topology_destroy(hwloc);
        return false;
    }
    restrict_to_binding(hwloc);
    hwloc_obj_t package = hwloc_get_obj_by_type(hwloc, HWLOC_OBJ_PACKAGE, 0);
    const char *const model = package ? hwloc_obj_get_info_by_name(package, "CPUModel") : NULL;
    *topology = (jb_topology){
        .hwloc = hwloc,
        .packages = count_of(hwloc, HWLOC_OBJ_PACKAGE),
        .numa_nodes = count_of(hwloc, HWLOC_OBJ_NUMANODE),
        .cores = (size_t)hwloc_get_nbobjs_by_depth(
            hwloc, hwloc_get_type_or_below_depth(hwloc, HWLOC_OBJ_CORE)),
        .hardware_threads = count_of(hwloc, HWLOC_OBJ_PU),
        .l1_bytes = cache_bytes(hwloc, HWLOC_OBJ_L1CACHE, ASSUMED_L1),
        .l2_bytes = cache_bytes(hwloc, HWLOC_OBJ_L2CACHE, ASSUMED_L2),
        .l3_bytes = cache_bytes(hwloc, HWLOC_OBJ_L3CACHE, ASSUMED_L3),
        .memory_bytes = hwloc_get_root_obj(hwloc)->total_memory,
    };
    if (model)
        snprintf(topology->model, sizeof topology->model, "%s", model);
    else
        jb_name_cpu_by_numbers("", topology->model, sizeof topology->model);
    return true;
}

void jb_topology_release(jb_topology *topology) {
    hwloc_topology_destroy(topology->hwloc);
}

// The core's hardware thread of that number, or NULL.
static hwloc_obj_t thread_of(hwloc_topology_t hwloc, size_t core, unsigned sibling) {
    const int depth = hwloc_get_type_or_below_depth(hwloc, HWLOC_OBJ_CORE);
    return hwloc_get_obj_inside_cpuset_by_type(
        hwloc, hwloc_get_obj_by_depth(hwloc, depth, (unsigned)core)->cpuset, HWLOC_OBJ_PU, sibling);
}

// Each round takes one more hardware thread of evenly spaced cores. hwloc_distrib goes by the
// numbers of threads, so where cores differ in that it doubles up on some and leaves others idle.
static void place_spread(const jb_topology *topology, size_t count, int *places) {
    for (unsigned sibling = 0; count; sibling++) {
        size_t offered = 0;
        for (size_t core = 0; core < topology->cores; core++)
            offered += thread_of(topology->hwloc, core, sibling) != NULL;
        const size_t wanted = jb_min(count, offered);
        for (size_t core = 0, seen = 0, taken = 0; taken < wanted; core++) {
            const struct hwloc_obj *const thread = thread_of(topology->hwloc, core, sibling);
            if (thread && seen++ == taken * offered / wanted)
                places[taken++] = (int)thread->os_index;
        }
        places += wanted;
        count -= wanted;
    }
}

void jb_topology_place(const jb_topology *topology, jb_pin pin, size_t threads, int *places) {
    const size_t distinct = jb_min(threads, topology->hardware_threads);
    if (pin == JB_PIN_SPREAD)
        place_spread(topology, distinct, places);
    for (size_t i = 0; i < threads; i++) {
        if (pin == JB_PIN_NONE)
            places[i] = -1;
        else if (i >= distinct)
            places[i] = places[i - distinct];
        else if (pin == JB_PIN_COMPACT)
            places[i] =
                (int)hwloc_get_obj_by_type(topology->hwloc, HWLOC_OBJ_PU, (unsigned)i)->os_index;
    }
}

bool jb_topology_bind(const jb_topology *topology, int place) {
    const struct hwloc_obj *const object =
        place < 0 ? hwloc_get_root_obj(topology->hwloc)
                  : hwloc_get_pu_obj_by_os_index(topology->hwloc, (unsigned)place);
    return hwloc_set_cpubind(topology->hwloc, object->cpuset, HWLOC_CPUBIND_THREAD) == 0;
}
