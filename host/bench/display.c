#include "bench/display.h"

#include <math.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "bench/cluster.h"
#include "bench/estimate.h"
#include "bench/fields.h"
#include "bench/plans.h"

enum { BAR_WIDTH = 20, METHOD_TEXT = 160 };

void jb_show_heading(const json_t *machine) {
    const json_t *const topology = json_object_get(machine, "topology");
    const json_t *const copy =
        json_object_get(json_object_get(machine, "ceilings"), "copy_bytes_per_second");
    printf("joinbench %s on %s: %lld cores, copying at %sB/s\n", jb_text_in(machine, "version"),
           jb_text_in(topology, "model"), json_integer_value(json_object_get(topology, "cores")),
           jb_spell_quantity(json_number_value(copy)).text);
    if (jb_cluster.ranks > 1)
        printf("that is the first of %zu MPI ranks, of which %zu are on this machine\n",
               jb_cluster.ranks, jb_cluster.ranks_here);
}

jb_description jb_case_flags(const jb_case *c, const jb_given_tables *given) {
    return jb_describe_case(c, given ? JB_WORKLOAD_AXES : 0, JB_AXES, " --%s %s");
}

void jb_print_flags(FILE *stream, const char *before, const jb_case *c,
                    const jb_given_tables *given) {
    fprintf(stream, "%s%s%s%s", before, jb_case_flags(c, given).text + 1,
            jb_strategies[jb_axis_of(c, JB_AXIS_STRATEGY)].flags, given ? given->flags : "");
}

static bool shows_progress(void) {
    return isatty(STDERR_FILENO);
}

void jb_show_progress(size_t done, size_t total, const char *doing) {
    if (!shows_progress())
        return;
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    char bar[BAR_WIDTH + 1] = "", line[256];
    memset(bar, '.', BAR_WIDTH);
    memset(bar, '#', done * BAR_WIDTH / total);
    snprintf(line, jb_clamp(window.ws_col ? window.ws_col : 80, 2, sizeof line),
             "[%s] %zu/%zu %.180s", bar, done + 1, total, doing);
    putc('\r', stderr);
    jb_print_plainly(stderr, line);
    fputs("\033[K", stderr);
}

void jb_clear_progress(void) {
    if (shows_progress())
        fputs("\r\033[K", stderr);
}

static void show_title(const jb_group *group) {
    const jb_case *const c = group->measurements[0].of;
    putchar('\n');
    if (c->label) {
        jb_print_plainly(stdout, c->label);
        fputs(": ", stdout);
    }
    printf("%s join, ", jb_spell_value(JB_AXIS_TYPE, c->values[JB_AXIS_TYPE]).text);
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++) {
        const jb_axis rows = side == JB_LEFT ? JB_AXIS_LEFT_ROWS : JB_AXIS_RIGHT_ROWS;
        fputs(side == JB_LEFT ? "" : " x ", stdout);
        jb_print_plainly(stdout, group->given ? group->given->tables[side].name
                                              : jb_spell_value(rows, c->values[rows]).text);
    }
    printf("%s%s", jb_describe_case(c, JB_AXIS_KEY_TYPE, JB_AXIS_TYPE, ", %s %s").text,
           jb_describe_case(c, JB_AXIS_OUTPUT, JB_QUERY_AXES, ", %s %s").text);
    if (group->expected)
        printf(" -> %s rows", jb_spell_count(group->expected->rows).text);
    putchar('\n');
}

// The strategy, and whatever else was asked for that is not the default.
static size_t spell_method(char text[METHOD_TEXT], const jb_measurement *m) {
    const jb_case *const c = m->of;
    const jb_strategy asked = jb_axis_of(c, JB_AXIS_STRATEGY);
    const bool resolved =
        (asked == JB_STRATEGY_AUTO || asked == JB_STRATEGY_SPARK) && m->verdict != JB_SKIPPED;
    snprintf(text, METHOD_TEXT, "%s%s%s%.50s%.60s", resolved ? jb_strategies[asked].name : "",
             resolved ? ": " : "", jb_strategies[resolved ? m->chosen.strategy : asked].name,
             jb_describe_case(c, JB_AXIS_FILTER, JB_AXES, ", %s %s").text,
             jb_describe_case(c, JB_AXIS_PLACEMENT, JB_AXIS_STRATEGY, ", %s %s").text);
    return strlen(text);
}

static void show_exchange(const jb_measurement *m) {
    double seconds = 0;
    for (size_t i = 0; i < m->repetitions; i++)
        seconds += m->profiles[i].seconds[JB_PHASE_EXCHANGE] / (double)m->repetitions;
    printf("\n    the exchange sent %sB in %s; the fullest rank had %.0f%% over its share",
           jb_spell_quantity((double)m->profiles[0].sent_bytes).text,
           jb_spell_seconds(seconds).text, 100 * m->profiles[0].imbalance);
}

static void show_row(const jb_measurement *m, int method_width, double best_seconds) {
    char method[METHOD_TEXT];
    spell_method(method, m);
    printf("  %-*s  %-8s", method_width, method,
           m->verdict == JB_SKIPPED
               ? jb_spell_value(JB_AXIS_BACKEND, m->of->values[JB_AXIS_BACKEND]).text
               : m->backend.text);
    if (m->verdict != JB_MEASURED) {
        fputs(m->verdict == JB_WRONG ? "  WRONG RESULT" : "  skipped: ", stdout);
        jb_print_plainly(stdout, m->verdict == JB_WRONG ? "" : m->reason);
        putchar('\n');
        return;
    }
    jb_spelling floor = {"-"};
    if (m->copy_rate > 0)
        snprintf(floor.text, sizeof floor.text, "%.0f%%",
                 100 * m->floor_seconds / m->median_seconds);
    printf(" %8s %6.1f%%%c%8s %7s %6s %7.2fx  yes", jb_spell_seconds(m->median_seconds).text,
           100 * m->spread, jb_is_unstable(m) ? '*' : ' ', jb_spell_seconds(m->cold_seconds).text,
           jb_spell_quantity((double)m->input_rows / m->median_seconds).text, floor.text,
           m->median_seconds / best_seconds);
    jb_show_decision(&m->spark, &m->of->spark);
    if (m->chosen.filter != JB_FILTER_NONE)
        printf("\n    the %s filter pruned %s rows, with %.2g%% false positives",
               jb_value_name(JB_AXIS_FILTER, m->chosen.filter),
               jb_spell_count(m->profiles[0].pruned_rows).text, 100 * m->false_positive_rate);
    if (jb_cluster.ranks > 1)
        show_exchange(m);
    if (m->profiles[0].text_on_host)
        fputs("\n    the host encoded or compared the texts", stdout);
    if (m->profiles[0].pieces > 1)
        printf("\n    too large for the device: joined in %zu pieces, with transfers timed",
               m->profiles[0].pieces);
    else if (m->profiles[0].transferred && jb_cluster.ranks == 1 &&
             jb_axis_of(m->of, JB_AXIS_PLACEMENT) == JB_PLACEMENT_DEVICE &&
             !m->profiles[0].text_on_host)
        fputs("\n    the result is too large for the device, so some transfers are timed", stdout);
    putchar('\n');
}

void jb_show_group(const jb_group *group) {
    size_t width = strlen("auto: broadcast-hash");
    double best = INFINITY;
    for (const jb_measurement *m = group->measurements; m < group->measurements + group->count;
         m++) {
        char method[METHOD_TEXT];
        width = jb_max(width, spell_method(method, m));
        if (m->verdict == JB_MEASURED)
            best = fmin(best, m->median_seconds);
    }
    show_title(group);
    if (isfinite(best))
        printf("  %-*s  %-8s %8s %7s %8s %7s %6s %8s  validated\n", (int)width, "strategy",
               "backend", "median", "spread", "cold", "rows/s", "floor", "vs best");
    for (size_t i = 0; i < group->count; i++)
        show_row(&group->measurements[i], (int)width, best);
    fflush(stdout);
}

static void print_warnings(FILE *stream, const json_t *context) {
    const json_t *const warnings = json_object_get(context, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        fputs("warning: ", stream);
        jb_print_plainly(stream, json_string_value(json_array_get(warnings, i)));
        putc('\n', stream);
    }
}

void jb_show_early_warnings(const json_t *context) {
    fflush(stdout);
    if (shows_progress())
        print_warnings(stderr, context);
}

void jb_show_list(const jb_sweep *sweep) {
    const jb_cases *const cases = sweep->cases;
    jb_estimate total = {0};
    size_t running = 0;
    for (const jb_case *c = cases->cases, *previous = NULL; c < cases->cases + cases->count; c++) {
        const jb_estimate own =
            jb_estimate_case(sweep, c, previous, sweep->machine->topology.cores * jb_cluster.ranks);
        const bool runs = !jb_sweep_obstacle(sweep, c) && own.pairs <= sweep->most_pairs &&
                          jb_check_memory(sweep, c, &(jb_error){0});
        jb_print_plainly(stdout, c->label ? c->label : "");
        jb_print_flags(stdout, "\t", c, sweep->given);
        printf("\t%s\t%sB\n", runs ? jb_spell_duration(own.seconds).text : "skipped",
               jb_spell_quantity(own.bytes).text);
        if (runs) {
            running++;
            previous = c;
            total.seconds += own.seconds;
            total.bytes = fmax(total.bytes, own.bytes);
        }
    }
    fflush(stdout);
    if (shows_progress())
        fprintf(stderr, "%zu of %zu cases to run, in about %s and %sB of the %sB available\n",
                running, cases->count, jb_spell_duration(total.seconds).text,
                jb_spell_quantity(total.bytes).text,
                jb_spell_quantity((double)jb_memory_limit()).text);
}

void jb_show_totals(const jb_sweep *sweep) {
    putchar('\n');
    print_warnings(stdout, json_object_get(sweep->results, "context"));
    if (sweep->unstable)
        printf("* %zu unstable, with a spread over %.0f%%\n", sweep->unstable,
               100 * JB_STABLE_SPREAD);
    printf("%zu validated, %zu wrong, %zu skipped\n", sweep->verdicts[JB_MEASURED],
           sweep->verdicts[JB_WRONG], sweep->verdicts[JB_SKIPPED]);
}
