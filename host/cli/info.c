#include "bench/fields.h"
#include "cli/cli.h"

static jb_spelling size_of(const json_t *object, const char *key) {
    return jb_spell_capacity(jb_number_in(object, key));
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
    printf("joinbench     %s (%s), %s\n", jb_text_in(m, "version"), jb_text_in(m, "commit"),
           jb_text_in(m, "compiler"));
    printf("cpu           %s\n", jb_text_in(t, "model"));
    printf(
        "topology      packages %.0f, NUMA nodes %.0f, usable cores %.0f, hardware threads %.0f\n",
        jb_number_in(t, "packages"), jb_number_in(t, "numa_nodes"), jb_number_in(t, "cores"),
        jb_number_in(t, "hardware_threads"));
    printf("caches        L1 %s, L2 %s, L3 %s\n", size_of(t, "l1_bytes").text,
           size_of(t, "l2_bytes").text, size_of(t, "l3_bytes").text);
    show_list("pinned to", json_object_get(m, "pinning"), "nothing: this system refuses");
    show_list("isas", json_object_get(m, "isas"), "");
    printf("memory        %s, huge pages %s, jemalloc %.5s\n", size_of(t, "memory_bytes").text,
           jb_text_in(m, "huge_pages"), jb_text_in(m, "jemalloc"));
    const json_t *const devices = json_object_get(m, "devices");
    if (!json_array_size(devices))
        printf("opencl        %s\n", jb_backend_obstacle(&in->machine, JB_BACKEND_OPENCL));
    for (size_t i = 0; i < json_array_size(devices); i++) {
        const json_t *const d = json_array_get(devices, i);
        printf("%-14s%s: %.0f compute units, %s; %s %s\n", jb_text_in(d, "backend"),
               jb_text_in(d, "name"), jb_number_in(d, "compute_units"),
               size_of(d, "memory_bytes").text, jb_text_in(d, "platform"), jb_text_in(d, "driver"));
    }
    const json_t *const ceilings = json_object_get(m, "ceilings");
    printf("copy          %sB/s, read plus written\n",
           jb_spell_quantity(jb_number_in(ceilings, "copy_bytes_per_second")).text);
    const json_t *const reads = json_object_get(ceilings, "random_reads");
    for (size_t i = 0; i < json_array_size(reads); i++)
        printf("%-14s%s/s in %s\n", i ? "" : "random reads",
               jb_spell_quantity(jb_number_in(json_array_get(reads, i), "reads_per_second")).text,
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
