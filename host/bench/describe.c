#include "bench/build.h"
#include "bench/ceilings.h"
#include "bench/machine.h"
#include "runtime/system.h"

static json_t *describe_topology(const jb_topology *t) {
    char synthetic[1024];
    // Only a symmetric machine has such a description.
    const bool symmetric =
        hwloc_topology_export_synthetic(t->hwloc, synthetic, sizeof synthetic, 0) > 0;
    return json_pack("{ss sI sI sI sI sI sI sI sI ss?}", "model", t->model, "packages",
                     (json_int_t)t->packages, "numa_nodes", (json_int_t)t->numa_nodes, "cores",
                     (json_int_t)t->cores, "hardware_threads", (json_int_t)t->hardware_threads,
                     "l1_bytes", (json_int_t)t->l1_bytes, "l2_bytes", (json_int_t)t->l2_bytes,
                     "l3_bytes", (json_int_t)t->l3_bytes, "memory_bytes",
                     (json_int_t)t->memory_bytes, "hwloc", symmetric ? synthetic : NULL);
}

static json_t *describe_pinning(const jb_pool *pool) {
    json_t *const places = json_array();
    for (size_t i = 0; i < jb_pool_threads(pool) && jb_pool_place(pool, i) >= 0; i++)
        json_array_append_new(places, json_integer(jb_pool_place(pool, i)));
    return places;
}

static json_t *describe_isas(void) {
    json_t *const isas = json_array();
    for (jb_isa isa = 0; isa < JB_ISA_COUNT; isa++)
        if (jb_kernels_for(isa, 8))
            json_array_append_new(
                isas, json_string(jb_value_name(JB_AXIS_BACKEND, JB_BACKEND_ISA + isa)));
    return isas;
}

static json_t *describe_devices(jb_machine *machine) {
    json_t *const devices = json_array();
    for (size_t i = 0; !machine->bare && i < jb_count_devices(machine); i++) {
        const jb_device_info *const d = &machine->devices[i];
        json_array_append_new(
            devices,
            json_pack("{ss ss ss ss ss sb sI sI sI}", "backend",
                      jb_spell_value(JB_AXIS_BACKEND, (double)(JB_BACKEND_DEVICE + i)).text, "name",
                      d->name, "platform", d->platform, "driver", d->driver, "version", d->version,
                      "cpu", d->is_cpu, "compute_units", (json_int_t)d->compute_units,
                      "memory_bytes", (json_int_t)d->memory_bytes, "largest_buffer_bytes",
                      (json_int_t)d->largest_buffer));
    }
    return devices;
}

static json_t *describe_ceilings(jb_machine *machine, jb_error *error) {
    if (machine->bare)
        return json_object();
    jb_case plain;
    double copy;
    jb_read_ceiling reads[JB_READ_CEILINGS];
    if (!jb_single_case(&plain, &(jb_grid){0}, "", error) ||
        !jb_copy_rate(machine, &plain, &(jb_backend){.pool = machine->all_cores}, &copy, error) ||
        !jb_measure_reads(machine->all_cores, reads, error))
        return NULL;
    json_t *const list = json_array();
    for (size_t i = 0; i < JB_READ_CEILINGS; i++)
        json_array_append_new(list, json_pack("{sI sf}", "array_bytes", (json_int_t)reads[i].bytes,
                                              "reads_per_second", reads[i].rate));
    return json_pack("{sf so}", "copy_bytes_per_second", copy, "random_reads", list);
}

json_t *jb_describe_machine(jb_machine *machine, jb_error *error) {
    json_t *const description = json_pack(
        "{ss ss ss ss so so so ss ss so so sI}", "version", jb_build.version, "commit",
        jb_build.commit, "compiler", jb_build.compiler, "flags", jb_build.flags, "topology",
        describe_topology(&machine->topology), "pinning", describe_pinning(machine->all_cores),
        "isas", describe_isas(), "huge_pages", jb_huge_page_mode(""), "jemalloc",
        jb_allocator_version(), "devices", describe_devices(machine), "ceilings",
        describe_ceilings(machine, error), "memory_limit_bytes", (json_int_t)jb_memory_limit());
    if (!description)
        jb_set_error(error, "out of memory");
    return description;
}
