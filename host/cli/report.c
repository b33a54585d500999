#include <fnmatch.h>

#include "bench/report.h"
#include "cli/cli.h"
#include "runtime/file.h"

static bool check_output(const jb_invocation *in, jb_error *error) {
    const char *const path = in->options[JB_OPTION_OUT];
    if (!path)
        return JB_FAIL(error, "name the page to write, as in -o report.html");
    // As after `report -o *.json`, which would put the page in place of a result file.
    if (fnmatch("*.json", path, FNM_CASEFOLD) == 0)
        return JB_FAIL(error, "-o names the HTML page, and %s is named like a result file", path);
    return in->options[JB_OPTION_OVERWRITE] || jb_refuse_existing(path, "--overwrite", error);
}

static bool make_page(jb_report *report, jb_invocation *in, jb_error *error) {
    for (size_t i = 0; i < in->operand_count; i++)
        JB_TRY(jb_report_add(report, in->operands[i], error));
    if (!report->cases && !report->skipped)
        return JB_FAIL(error, "the result files hold no cases");
    jb_new_file file;
    JB_TRY(jb_new_file_open(&file, in->options[JB_OPTION_OUT], error));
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
