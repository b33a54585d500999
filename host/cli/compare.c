#include "cli/notes.h"
#include "cli/verdicts.h"

static bool compare(jb_invocation *in, jb_error *error) {
    jb_changes changes = {.sources = {in->operands[JB_OLD], in->operands[JB_NEW]}};
    const bool compared = jb_prepare_verdicts(&changes, in, error) &&
                          jb_load_results(&changes.runs[JB_OLD], changes.sources[JB_OLD], error) &&
                          jb_load_results(&changes.runs[JB_NEW], changes.sources[JB_NEW], error) &&
                          jb_compare_runs(&changes, error) && jb_give_verdicts(&changes, in, error);
    jb_changes_release(&changes);
    return compared;
}

const jb_command jb_compare_command = {
    .name = "compare",
    .usage = "compare OLD.json NEW.json",
    .summary = "Show how each case's time changed between two saved runs.",
    .fewest_operands = 2,
    .most_operands = 2,
    .options = JB_VERDICT_OPTIONS,
    .run = compare,
};
