#include "bench/export.h"

#include "bench/saved.h"
#include "cli/cli.h"

static bool export(jb_invocation *in, jb_error *error) {
    const char *const path = in->options[JB_OPTION_OUT];
    JB_TRY(in->options[JB_OPTION_OVERWRITE] || jb_refuse_existing(path, "--overwrite", error));
    jb_saved_run run = {0};
    const bool written =
        jb_saved_load(&run, in->operands[0], error) && jb_export(run.root, path, error);
    jb_saved_release(&run);
    return written;
}

const jb_command jb_export_command = {
    .name = "export",
    .usage = "export RESULTS [-o FILE.csv | -o FILE.md | -o FILE.json]",
    .summary = "Write a result file, or a folder of shards, as CSV, Markdown or one result file.",
    .fewest_operands = 1,
    .most_operands = 1,
    .options = JB_ONLY(JB_OPTION_OUT) | JB_ONLY(JB_OPTION_OVERWRITE),
    .run = export,
};
