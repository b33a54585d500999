#include "bench/export.h"

#include "cli/notes.h"
#include "cli/outputs.h"

static const jb_output_kind export_kind = {.option = JB_OPTION_OUT,
                                           .formats = JB_RESULT_FORMATS,
                                           .suffixes = JB_RESULT_SUFFIXES,
                                           .operand_files = JB_RESULT_FILES};

static bool export(jb_invocation *in, jb_error *error) {
    JB_TRY(jb_check_output(in, &export_kind, error) &&
           jb_check_overwrite(in, JB_OPTION_OUT, error));
    const char *const path = jb_output_path(in, JB_OPTION_OUT);
    const jb_result_format format = path ? jb_format_of(path) : JB_FORMAT_MARKDOWN;
    jb_saved_run run = {0};
    const bool written =
        jb_load_results(&run, in->operands[0], error) && jb_export(run.root, format, path, error);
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
