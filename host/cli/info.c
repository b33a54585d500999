#include "bench/display.h"
#include "cli/cli.h"

static const char *text_of(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static double number_of(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

static jb_spelling size_of(const json_t *object, const char *key) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    double size = number_of(object, key);
    size_t unit = 0;
    for (; size >= 1024 && unit + 1 < JB_COUNT(units); unit++)
        size /= 1024;
    jb_spelling s;
    snprintf(s.text, sizeof s.text, "%.4g %s", size, units[unit]);
    return s;
}

static void show_list(const char *heading, const json_t *list, const char *if_empty) {
    printf("%-14s%s", heading, json_array_size(list) ? "" : if_empty);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *const item = json_array_get(list, i);
        if (json_is_string(item))
            printf("%s%s", i ? " " : "", json_string_value(item));
        else
            printf("%s%.0f", i ? " " : "", json_number_value(item));
    }
    putchar('\n');
}

static bool info(jb_invocation *in, jb_error *error) {
    json_t *const m = jb_describe_machine(&in->machine, error);
    JB_TRY(m);
    const json_t *const t = json_object_get(m, "topology");
    printf("joinbench     %s (%s), %s\n", text_of(m, "version"), text_of(m, "commit"),
           text_of(m, "compiler"));
    printf("cpu           %s\n", text_of(t, "model"));
    printf(
        "topology      packages %.0f, NUMA nodes %.0f, usable cores %.0f, hardware threads %.0f\n",
        number_of(t, "packages"), number_of(t, "numa_nodes"), number_of(t, "cores"),
        number_of(t, "hardware_threads"));
    printf("caches        L1 %s, L2 %s, L3 %s\n", size_of(t, "l1_bytes").text,
           size_of(t, "l2_bytes").text, size_of(t, "l3_bytes").text);
    show_list("pinned to", json_object_get(m, "pinning"), "nothing: this system refuses");
    show_list("isas", json_object_get(m, "isas"), "");
    printf("memory        %s, huge pages %s, jemalloc %.5s\n", size_of(t, "memory_bytes").text,
           text_of(m, "huge_pages"), text_of(m, "jemalloc"));
    const json_t *const devices = json_object_get(m, "devices");
    if (!json_array_size(devices))
        printf("opencl        %s\n", jb_backend_obstacle(&in->machine, JB_BACKEND_OPENCL));
    for (size_t i = 0; i < json_array_size(devices); i++) {
        const json_t *const d = json_array_get(devices, i);
        printf("%-14s%s: %.0f compute units, %s; %s %s\n", text_of(d, "backend"),
               text_of(d, "name"), number_of(d, "compute_units"), size_of(d, "memory_bytes").text,
               text_of(d, "platform"), text_of(d, "driver"));
    }
    const json_t *const ceilings = json_object_get(m, "ceilings");
    printf("copy          %sB/s, read plus written\n",
           jb_spell_quantity(number_of(ceilings, "copy_bytes_per_second")).text);
    const json_t *const reads = json_object_get(ceilings, "random_reads");
    for (size_t i = 0; i < json_array_size(reads); i++)
        printf("%-14s%s/s in %s\n", i ? "" : "random reads",
               jb_spell_quantity(number_of(json_array_get(reads, i), "reads_per_second")).text,
               size_of(json_array_get(reads, i), "array_bytes").text);
    json_decref(m);
    return true;
}

const jb_command jb_info_command = {
    .name = "info",
    .usage = "info",
    .summary = "Show the topology, instruction sets, OpenCL devices and measured memory ceilings.",
    .run = info,
};
