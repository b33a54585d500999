#include "bench/report.h"

#include "cli/notes.h"
#include "cli/outputs.h"
#include "runtime/file.h"

static const jb_output_kind page_kind = {.option = JB_OPTION_OUT,
                                         .formats = "an HTML page",
                                         .suffixes = ".html .htm",
                                         .operand_files = JB_RESULT_FILES};

static bool check_output(const jb_invocation *in, jb_error *error) {
    if (!in->options[JB_OPTION_OUT])
        return JB_FAIL(error, "name the page to write, as in -o report.html");
    return jb_check_output(in, &page_kind, error) && jb_check_overwrite(in, JB_OPTION_OUT, error);
}

static bool add_results(jb_report *report, const char *path, jb_error *error) {
    jb_saved_run run = {0};
    const bool added = jb_load_results(&run, path, error) &&
                       (jb_report_add(report, &run, path) || JB_FAIL(error, "out of memory"));
    jb_saved_release(&run);
    return added;
}

static bool make_page(jb_report *report, jb_invocation *in, jb_error *error) {
    for (size_t i = 0; i < in->operand_count; i++)
        JB_TRY(add_results(report, in->operands[i], error));
    if (!report->cases && !report->skipped)
        return JB_FAIL(error, "the result files hold no cases");
    jb_new_file file;
    JB_TRY(jb_new_file_open(&file, jb_output_path(in, JB_OPTION_OUT), error));
    JB_TRY(jb_new_file_close(&file, jb_report_write(report, file.stream, error), error));
    in->wrong = report->wrong > 0;
    return !in->wrong || JB_FAIL(error, "%zu of %zu results are wrong; %s lists them first",
                                 report->wrong, report->cases, file.name);
}

static bool report(jb_invocation *in, jb_error *error) {
    jb_report page = {0};
    const bool made = check_output(in, error) && make_page(&page, in, error);
    jb_report_release(&page);
    return made;
}

const jb_command jb_report_command = {
    .name = "report",
    .usage = "report FILE.json... -o REPORT.html",
    .summary = "Make one offline HTML page of findings and charts from result files.",
    .fewest_operands = 1,
    .most_operands = SIZE_MAX,
    .options = JB_ONLY(JB_OPTION_OUT) | JB_ONLY(JB_OPTION_OVERWRITE),
    .run = report,
};
