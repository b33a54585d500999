#include "cli/verdicts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "bench/summary.h"
#include "cli/outputs.h"
#include "runtime/file.h"

static const double DEFAULT_MARGIN = 5, MOST_MARGIN = 1000; // per cent

static const struct {
    jb_output_kind kind;
    void (*write)(FILE *stream, const jb_changes *changes);
} summaries[] = {
    {{.option = JB_OPTION_MARKDOWN, .formats = "Markdown", .suffixes = ".md .markdown"},
     jb_write_markdown_summary},
    {{.option = JB_OPTION_JUNIT, .formats = "XML", .suffixes = ".xml"}, jb_write_junit},
};

static bool read_margin(double *margin, const char *text, jb_error *error) {
    char *end = "";
    const double percent = text ? strtod(text, &end) : DEFAULT_MARGIN;
    if (!(percent > 0 && percent <= MOST_MARGIN) || (*end && strcmp(end, "%") != 0))
        return JB_FAIL(error, "--margin: '%s' is not a percentage above 0 and up to %g", text,
                       MOST_MARGIN);
    if (percent < 1 && !*end)
        return JB_FAIL(error, "--margin is in per cent: write %g%% or %g%%", 100 * percent,
                       percent);
    *margin = log1p(percent / 100);
    return true;
}

// `place` is given a name that is the same however the path is spelled; a pipe or device has none.
static bool check_writable(const char *path, char place[PATH_MAX], jb_error *error) {
    struct stat status;
    if (stat(path, &status) == 0 && S_ISFIFO(status.st_mode))
        return true; // closing it would end its reader
    jb_new_file file;
    JB_TRY(jb_new_file_open(&file, path, error));
    if (!realpath(file.partial, place))
        *place = '\0';
    jb_new_file_close(&file, false, error);
    return true;
}

bool jb_prepare_verdicts(jb_changes *changes, const jb_invocation *in, jb_error *error) {
    const char *const markdown = in->options[JB_OPTION_MARKDOWN];
    const char *const junit = in->options[JB_OPTION_JUNIT];
    char places[JB_COUNT(summaries)][PATH_MAX] = {""};
    JB_TRY(read_margin(&changes->margin, in->options[JB_OPTION_MARGIN], error));
    for (size_t i = 0; i < JB_COUNT(summaries); i++) {
        jb_output_kind kind = summaries[i].kind;
        kind.operand_files = in->options[JB_OPTION_BASELINE] ? NULL : JB_RESULT_FILES;
        const char *const path = jb_output_path(in, kind.option);
        JB_TRY(!path ||
               (jb_check_output(in, &kind, error) && jb_check_overwrite(in, kind.option, error) &&
                check_writable(path, places[i], error)));
    }
    if (markdown && junit &&
        (strcmp(markdown, junit) == 0 || (*places[0] && strcmp(places[0], places[1]) == 0)))
        return JB_FAIL(error, "--markdown and --junit name the same file");
    return true;
}

// To pass with nothing compared would hide a mistake.
static bool check_judged(const jb_changes *changes, jb_error *error) {
    bool common = false;
    for (const jb_change *c = changes->cases; c < changes->cases + changes->count; c++) {
        if (c->outcome > JB_CHANGE_REGRESSED)
            continue;
        if (!changes->gated || (c->pairs && isfinite(c->time.low)))
            return true;
        common = true;
    }
    return JB_FAIL(error, common ? "the time ran out before any case was judged; raise --seconds"
                                 : "no case has a time on both sides");
}

bool jb_give_verdicts(const jb_changes *changes, jb_invocation *in, jb_error *error) {
    in->wrong = jb_count_failures(changes) > 0;
    const bool taken =
        jb_is_standard_output(in, JB_OPTION_MARKDOWN) || jb_is_standard_output(in, JB_OPTION_JUNIT);
    if (changes->count)
        jb_write_summary(taken ? stderr : stdout, changes);
    fflush(stdout);
    JB_TRY(in->wrong || check_judged(changes, error));
    for (size_t i = 0; i < JB_COUNT(summaries); i++) {
        const jb_option option = summaries[i].kind.option;
        jb_new_file file;
        if (!in->options[option])
            continue;
        JB_TRY(jb_new_file_open(&file, jb_output_path(in, option), error));
        summaries[i].write(file.stream, changes);
        JB_TRY(jb_new_file_close(&file, true, error));
    }
    return true;
}
