#include "cli/verdicts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "bench/summary.h"
#include "runtime/file.h"

static const double DEFAULT_MARGIN = 5, MOST_MARGIN = 1000; // per cent

static const struct {
    jb_option option;
    void (*write)(FILE *stream, const jb_changes *changes);
} summaries[] = {{JB_OPTION_MARKDOWN, jb_write_markdown_summary},
                 {JB_OPTION_JUNIT, jb_write_junit}};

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

static bool check_writable(const char *path, bool overwrite, jb_error *error) {
    struct stat status;
    if (stat(path, &status) == 0 && S_ISFIFO(status.st_mode))
        return true; // closing it would end its reader
    jb_new_file file;
    JB_TRY(jb_new_file_open(&file, path, error));
    jb_new_file_close(&file, false, error);
    return overwrite || jb_refuse_existing(path, "--overwrite", error);
}

bool jb_prepare_verdicts(jb_changes *changes, const jb_invocation *in, jb_error *error) {
    const char *const markdown = in->options[JB_OPTION_MARKDOWN];
    const char *const junit = in->options[JB_OPTION_JUNIT];
    const bool overwrite = in->options[JB_OPTION_OVERWRITE];
    if (markdown && junit && strcmp(markdown, junit) == 0)
        return JB_FAIL(error, "--markdown and --junit name the same file");
    return read_margin(&changes->margin, in->options[JB_OPTION_MARGIN], error) &&
           (!markdown || check_writable(markdown, overwrite, error)) &&
           (!junit || check_writable(junit, overwrite, error));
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
    if (changes->count)
        jb_write_summary(stdout, changes);
    fflush(stdout);
    JB_TRY(in->wrong || check_judged(changes, error));
    for (size_t i = 0; i < JB_COUNT(summaries); i++) {
        const char *const path = in->options[summaries[i].option];
        jb_new_file file;
        if (!path)
            continue;
        JB_TRY(jb_new_file_open(&file, path, error));
        summaries[i].write(file.stream, changes);
        JB_TRY(jb_new_file_close(&file, true, error));
    }
    return true;
}
