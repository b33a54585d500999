#include "bench/warnings.h"

#include <string.h>

#include "bench/ceilings.h"
#include "runtime/system.h"

// The kernel counts in ticks of 10 ms, so less time than this may be rounding.
static const double NOTICEABLE_SECONDS_PER_CORE = 0.03, NOTICEABLE_SHARE = 0.1;

json_t *jb_warnings_of(json_t *context) {
    if (!json_is_array(json_object_get(context, "warnings")))
        json_object_set_new(context, "warnings", json_array());
    return json_object_get(context, "warnings");
}

void jb_warn(json_t *context, json_t *warning) {
    json_t *const warnings = jb_warnings_of(context);
    const char *const text = json_string_value(warning);
    bool said = !text;
    for (size_t i = 0; !said && i < json_array_size(warnings); i++) {
        const char *const other = json_string_value(json_array_get(warnings, i));
        said = other && strncmp(other, text, strcspn(text, ":")) == 0;
    }
    if (!said)
        json_array_append(warnings, warning);
    json_decref(warning);
}

static hwloc_const_cpuset_t usable_cpus(const jb_machine *machine) {
    return hwloc_topology_get_topology_cpuset(machine->topology.hwloc);
}

// A resumed file may have been edited.
static void mend_list(json_t *context) {
    json_t *const warnings = jb_warnings_of(context);
    for (size_t i = json_array_size(warnings); i-- > 0;)
        if (!json_is_string(json_array_get(warnings, i)))
            json_array_remove(warnings, i);
}

void jb_warn_of_settings(json_t *context, const jb_machine *machine) {
    mend_list(context);
    const jb_governor governor = jb_slow_governor("", usable_cpus(machine));
    if (*governor.name)
        jb_warn(context, json_sprintf("governor: it is `%s`, so clock speeds vary; set it with "
                                      "`cpupower frequency-set -g performance`",
                                      governor.name));
    const char *const pages = jb_huge_page_mode("");
    if (strcmp(pages, "always") != 0 && strcmp(pages, "madvise") != 0)
        jb_warn(context, json_string("huge pages: there are none, which slows large joins; write "
                                     "madvise to /sys/kernel/mm/transparent_hugepage/enabled"));
    if (!machine->bare &&
        jb_uncached_bytes(machine->all_cores) > jb_memory_room() / JB_CEILING_SHARE)
        jb_warn(context, json_string("memory: there is too little to measure the ceilings well "
                                     "outside the caches, so floors may be too low"));
}

jb_load jb_load_now(const jb_machine *machine) {
    return (jb_load){jb_now(), jb_busy_seconds("", usable_cpus(machine)) - jb_own_seconds()};
}

void jb_warn_of_load(json_t *context, const jb_machine *machine, jb_load since) {
    const jb_load now = jb_load_now(machine);
    const double each = (now.others - since.others) / (double)machine->topology.hardware_threads;
    const double share = each / (now.clock - since.clock);
    if (each > NOTICEABLE_SECONDS_PER_CORE && share > NOTICEABLE_SHARE)
        jb_warn(context, json_sprintf("load: other work took %.0f%% of these cores; stop it, or "
                                      "keep to idle ones with taskset",
                                      100 * (share < 1 ? share : 1)));
}
