#include "cli/outputs.h"
#include "runtime/file.h"
#include "table/npy.h"

static const jb_output_kind tables_kind = {
    .option = JB_OPTION_OUT, .formats = "folders of NumPy files", .suffixes = ".npy"};

static bool write_tables(jb_table tables[2], const jb_workload *workload, jb_invocation *in,
                         jb_pool *pool, jb_error *error) {
    const char *folders[2];
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++) {
        folders[side] =
            jb_format(&in->arena, error, "%s/%s", in->options[JB_OPTION_OUT], jb_side_name(side));
        JB_TRY(folders[side] && jb_make_empty_folder(folders[side], error));
    }
    JB_TRY(jb_generate(tables, workload, pool, error));
    for (size_t side = 0; side < 2; side++)
        JB_TRY(jb_npy_write(folders[side], &tables[side], pool, error));
    const char *const condition = jb_workload_condition(workload, &in->arena, error);
    JB_TRY(condition);
    printf("wrote %s and %s, to be joined on: %s\n", folders[JB_LEFT], folders[JB_RIGHT],
           condition);
    return true;
}

static bool generate(jb_invocation *in, jb_error *error) {
    jb_case c;
    jb_backend backend;
    const char *const folder = jb_output_path(in, JB_OPTION_OUT);
    if (!folder || !*folder)
        return JB_FAIL(error, "generate needs a folder to write to: -o DIR");
    JB_TRY(jb_check_output(in, &tables_kind, error) &&
           jb_single_case(&c, &in->grid, "generate", error) &&
           jb_backend_of(&in->machine, &c, &backend, error));
    const jb_workload workload = jb_workload_of(&c);
    if (jb_workload_obstacle(&workload))
        return JB_FAIL(error, "%s", jb_workload_obstacle(&workload));
    if (jb_workload_bytes(&workload) > jb_memory_room())
        return jb_refuse_memory("at least", (double)jb_workload_bytes(&workload), error);
    jb_table tables[2] = {0};
    const bool written = write_tables(tables, &workload, in, backend.pool, error);
    jb_table_release(&tables[JB_LEFT]);
    jb_table_release(&tables[JB_RIGHT]);
    return written;
}

const jb_command jb_generate_command = {
    .name = "generate",
    .usage = "generate [WORKLOAD AXES] -o DIR",
    .summary = "Write a workload's tables to DIR/left/ and DIR/right/, as .npy files.",
    .options = JB_ONLY(JB_OPTION_OUT) | JB_ONLY(JB_OPTION_MEMORY_LIMIT),
    .axes = JB_RANGE(0, JB_WORKLOAD_AXES - 1) | JB_RANGE(JB_AXIS_THREADS, JB_AXIS_PIN),
    .run = generate,
};
