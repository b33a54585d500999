#include "bench/summary.h"

#include <math.h>
#include <string.h>

#include "bench/words.h"

enum { OLD, NEW, CHANGE, INTERVAL, MEMORY, PAIRS, COLUMNS };

static const struct {
    const char *heading;
    int width;
} columns[COLUMNS] = {{"old", 8},       {"new", 8},    {"change", 8},
                      {"interval", 18}, {"memory", 8}, {"pairs", 5}};

typedef struct {
    char cells[COLUMNS][80];
} row;

static void put_between(FILE *stream, const char *before, const char *text, const char *after,
                        jb_printer *print) {
    if (!text)
        return;
    fputs(before, stream);
    print(stream, text);
    fputs(after, stream);
}

static const char *verdict(const jb_changes *changes, jb_outcome outcome) {
    static const char *const words[JB_OUTCOMES] = {"same",      "improved", "inconclusive",
                                                   "regressed", "wrong",    "crashed",
                                                   "vanished",  "new",      "skipped"};
    return outcome == JB_CHANGE_VANISHED && !changes->gated    ? "missing"
           : outcome == JB_CHANGE_IMPROVED && !changes->alike  ? "faster"
           : outcome == JB_CHANGE_REGRESSED && !changes->alike ? "slower"
                                                               : words[outcome];
}

// Engines and machines differ by factors, and revisions by per cent.
static jb_spelling spell_change(const jb_changes *changes, double logarithm) {
    jb_spelling s = {"-"};
    const double ratio = exp(logarithm);
    if (isfinite(logarithm) && changes->alike)
        snprintf(s.text, sizeof s.text, "%+.1f%%", round(1000 * (ratio - 1)) / 10 + 0.0);
    else if (isfinite(logarithm))
        snprintf(s.text, sizeof s.text, "%.*fx", ratio < 1 ? 3 : 2, ratio);
    return s;
}

static row row_of(const jb_changes *changes, const jb_change *c) {
    row r = {{"-", "-", "-", "-", "-", "-"}};
    if (isnan(c->time.estimate))
        return r;
    const size_t size = sizeof r.cells[0];
    snprintf(r.cells[OLD], size, "%s", jb_spell_seconds(c->seconds[JB_OLD]).text);
    snprintf(r.cells[NEW], size, "%s", jb_spell_seconds(c->seconds[JB_NEW]).text);
    snprintf(r.cells[CHANGE], size, "%s", spell_change(changes, c->time.estimate).text);
    if (isfinite(c->time.low))
        snprintf(r.cells[INTERVAL], size, "%s to %s", spell_change(changes, c->time.low).text,
                 spell_change(changes, c->time.high).text);
    snprintf(r.cells[MEMORY], size, "%s", spell_change(changes, c->memory.estimate).text);
    snprintf(r.cells[PAIRS], size, "%zu", c->pairs);
    return r;
}

static size_t column_count(const jb_changes *changes) {
    return changes->gated ? COLUMNS : PAIRS;
}

static void put_sides(FILE *stream, const jb_changes *changes, jb_printer *print) {
    static const char *const starts[][2] = {{"old: ", "new: "}, {"- old: ", "- new: "}};
    for (jb_age age = JB_OLD; age <= JB_NEW; age++) {
        put_between(stream, starts[print == jb_print_markdown][age], changes->builds[age], "",
                    print);
        put_between(stream, " (", changes->sources[age], ")\n", print);
    }
    for (size_t i = 0; i < changes->notice_count; i++)
        put_between(stream, print == jb_print_markdown ? "\n> " : "\n", changes->notices[i], "\n",
                    print);
}

static void put_totals(FILE *stream, const jb_changes *changes) {
    size_t counts[JB_OUTCOMES] = {0}, timed = 0, unbounded = 0;
    double sum = 0;
    for (const jb_change *c = changes->cases; c < changes->cases + changes->count; c++) {
        counts[c->outcome]++;
        if (isnan(c->time.estimate))
            continue;
        timed++;
        unbounded += !isfinite(c->time.low);
        sum += c->time.estimate;
    }
    const char *separator = "\n";
    for (jb_outcome outcome = 0; outcome < JB_OUTCOMES; outcome++)
        if (counts[outcome]) {
            fprintf(stream, "%s%zu %s", separator, counts[outcome], verdict(changes, outcome));
            separator = ", ";
        }
    fprintf(stream, ", at a margin of %.4g%%.\n", 100 * expm1(changes->margin));
    if (timed)
        fprintf(stream, "Geometric mean of new time over old, in %zu case%s: %s\n", timed,
                timed == 1 ? "" : "s", spell_change(changes, sum / (double)timed).text);
    if (unbounded && !changes->gated)
        fputs("An interval needs about 4 repetitions on each side.\n", stream);
}

// The verdict and the figures come first, since a title can be of any length.
void jb_write_summary(FILE *stream, const jb_changes *changes) {
    put_sides(stream, changes, jb_print_plainly);
    fprintf(stream, "\n%-12s", "verdict");
    for (size_t i = 0; i < column_count(changes); i++)
        fprintf(stream, " %*s", columns[i].width, columns[i].heading);
    fputs("  case\n", stream);
    for (const jb_change *c = changes->cases; c < changes->cases + changes->count; c++) {
        const row r = row_of(changes, c);
        fprintf(stream, "%-12s", verdict(changes, c->outcome));
        for (size_t i = 0; i < column_count(changes); i++)
            fprintf(stream, " %*s", columns[i].width, r.cells[i]);
        put_between(stream, "  ", c->title, "", jb_print_plainly);
        put_between(stream, " (", c->note, ")", jb_print_plainly);
        putc('\n', stream);
    }
    put_totals(stream, changes);
    for (const jb_change *c = changes->cases; c < changes->cases + changes->count; c++)
        if (jb_change_fails(changes, c))
            put_between(stream, "FAILED: ", c->name, "\n", jb_print_plainly);
}

static void put_markdown_row(FILE *stream, const jb_changes *changes, const jb_change *c) {
    const row r = row_of(changes, c);
    put_between(stream, "| ", c->title, " |", jb_print_markdown);
    fprintf(stream, jb_change_fails(changes, c) ? " **%s** |" : " %s |",
            verdict(changes, c->outcome));
    for (size_t i = 0; i < column_count(changes); i++)
        fprintf(stream, " %s |", r.cells[i]);
    put_between(stream, " ", c->note ? c->note : "", " |\n", jb_print_markdown);
}

void jb_write_markdown_summary(FILE *stream, const jb_changes *changes) {
    fprintf(stream, "## joinbench %s: %s\n\n", changes->gated ? "gate" : "compare",
            jb_count_failures(changes) ? "failed" : "passed");
    put_sides(stream, changes, jb_print_markdown);
    put_totals(stream, changes);
    fputs("\n| case | verdict |", stream);
    for (size_t i = 0; i < column_count(changes); i++)
        fprintf(stream, " %s |", columns[i].heading);
    fputs(" note |\n|---|---|", stream);
    for (size_t i = 0; i < column_count(changes); i++)
        fputs("--:|", stream);
    fputs("---|\n", stream);
    for (int failing = 1; failing >= 0; failing--)
        for (const jb_change *c = changes->cases; c < changes->cases + changes->count; c++)
            if (jb_change_fails(changes, c) == failing)
                put_markdown_row(stream, changes, c);
}

// What was not judged is skipped, rather than passed.
static bool is_skipped(const jb_changes *changes, const jb_change *c) {
    return !jb_change_fails(changes, c) &&
           (c->outcome == JB_CHANGE_INCONCLUSIVE || c->outcome >= JB_CHANGE_VANISHED);
}

static void put_finding(FILE *stream, const jb_changes *changes, const jb_change *c) {
    const row r = row_of(changes, c);
    fputs(verdict(changes, c->outcome), stream);
    for (size_t i = 0; i < column_count(changes); i++)
        if (strcmp(r.cells[i], "-") != 0)
            fprintf(stream, ", %s %s", columns[i].heading, r.cells[i]);
    put_between(stream, ": ", c->note, "", jb_print_xml);
}

// A test's name is the case's, which stays the same when other cases come and go.
void jb_write_junit(FILE *stream, const jb_changes *changes) {
    const char *const suite = changes->gated ? "joinbench.gate" : "joinbench.compare";
    size_t skipped = 0;
    for (size_t i = 0; i < changes->count; i++)
        skipped += is_skipped(changes, &changes->cases[i]);
    fprintf(stream,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n<testsuite name=\"%s\" "
            "tests=\"%zu\" failures=\"%zu\" errors=\"0\" skipped=\"%zu\">\n",
            suite, changes->count, jb_count_failures(changes), skipped);
    for (const jb_change *c = changes->cases; c < changes->cases + changes->count; c++) {
        fprintf(stream, "  <testcase classname=\"%s\"", suite);
        put_between(stream, " name=\"", c->name, "\">\n", jb_print_xml);
        if (jb_change_fails(changes, c) || is_skipped(changes, c)) {
            fprintf(stream, "    <%s message=\"", is_skipped(changes, c) ? "skipped" : "failure");
            put_finding(stream, changes, c);
            fputs("\"/>\n", stream);
        }
        put_between(stream, "    <system-out>", c->title, ": ", jb_print_xml);
        put_finding(stream, changes, c);
        fputs("</system-out>\n  </testcase>\n", stream);
    }
    fputs("</testsuite>\n</testsuites>\n", stream);
}
