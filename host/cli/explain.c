#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/contest.h"
#include "bench/fields.h"
#include "bench/plans.h"
#include "bench/suite.h"
#include "cli/cli.h"

// Of a table known only by its size, `auto` is told that it has a key and a payload of 64 bits,
// which Spark estimates at this much a row.
enum { STATED_ROW_BYTES = 24, WHY_INDENT = 2 };

static const char CAVEAT[] =
    "These are times of joinbench's implementations on this machine, not of Spark.";

typedef struct {
    jb_invocation *in;
    jb_case c;
    double stated_bytes[2];
    jb_table tables[2];
    jb_query query;
    jb_spark_decision spark;
    jb_passage spark_why;
    jb_method ours;
    jb_passage our_why;
    jb_contest contest;
} explanation;

// A size of Spark's settings, or one of its plans, which has a fraction and a space: 1.5 GiB.
static bool parse_size(const char *text, double *bytes) {
    char *unit, one[8];
    const double count = strtod(text, &unit);
    JB_TRY(unit != text && !strpbrk(unit, "0123456789"));
    snprintf(one, sizeof one, "1%s", unit + strspn(unit, " "));
    // Settings have no such unit, but a plan gives 8.0 EiB for a side of unknown size.
    JB_TRY(jb_read_spark_bytes(strcasecmp(one, "1EiB") == 0 ? "1024p" : one, bytes));
    *bytes = round(*bytes * count) + 0.0;
    return count >= 0 && *bytes <= 0x1p63;
}

static bool read_size(explanation *x, jb_side side, jb_error *error) {
    const jb_option option = side == JB_LEFT ? JB_OPTION_LEFT_BYTES : JB_OPTION_RIGHT_BYTES;
    const char *const text = x->in->options[option];
    double *const bytes = &x->stated_bytes[side];
    if (!text)
        return JB_FAIL(error, "explain takes two tables, or both --left-bytes and --right-bytes");
    return parse_size(text, bytes) ||
           JB_FAIL(error, "--%s: '%s' is not a size such as 1500000, 64MB or '1.5 GiB'",
                   jb_option_flag(option), text);
}

static bool imagine_tables(explanation *x, jb_error *error) {
    static jb_column payload = {.name = "(payload)", .kind = JB_INT64};
    JB_TRY(read_size(x, JB_LEFT, error) && read_size(x, JB_RIGHT, error));
    if (x->in->options[JB_OPTION_MEASURE])
        return JB_FAIL(error, "--measure needs tables; `joinbench generate` makes some");
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++)
        x->tables[side] = (jb_table){.name = side == JB_LEFT ? "the left table" : "the right table",
                                     .column_count = 1,
                                     .columns = &payload,
                                     .stated_bytes = &x->stated_bytes[side]};
    return true;
}

// Conditions are read while such tables are empty, so that any constant suits any column. Tables
// with more rows than a join can have keep their proportion.
static void imagine_rows(explanation *x) {
    const double row_bytes =
        fmax(STATED_ROW_BYTES, fmax(x->stated_bytes[0], x->stated_bytes[1]) / (JB_MAX_ROWS - 1));
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++)
        x->tables[side].rows = (size_t)ceil(x->stated_bytes[side] / row_bytes);
    if (row_bytes > STATED_ROW_BYTES)
        jb_say(&x->our_why,
               "A join here cannot have so many rows, so this is for sides %.3g times smaller. ",
               row_bytes / STATED_ROW_BYTES);
}

static bool pose(explanation *x, jb_error *error) {
    const jb_invocation *const in = x->in;
    if (in->operand_count && (in->operand_count == 1 || in->options[JB_OPTION_LEFT_BYTES] ||
                              in->options[JB_OPTION_RIGHT_BYTES]))
        return JB_FAIL(error, "explain takes either two tables or two sizes");
    const jb_query_text text = jb_query_text_of(in, &x->c, x->tables);
    JB_TRY(in->operand_count ? jb_read_tables(x->tables, in->operands, in, error)
                             : imagine_tables(x, error));
    JB_TRY(jb_query_init(&x->query, &text, error));
    if (!in->operand_count)
        imagine_rows(x);
    return true;
}

static bool decide(explanation *x, jb_error *error) {
    jb_backend backend;
    jb_query copy;
    const jb_query *const simplified = jb_spark_simplify(&copy, &x->query);
    JB_TRY(jb_backend_of(&x->in->machine, &x->c, &backend, error));
    JB_TRY(jb_spark_decide(&x->spark, simplified, &x->c.spark,
                           x->in->operand_count ? backend.pool : NULL, error));
    if (simplified->type != x->query.type)
        jb_say(&x->spark_why, "WHERE rejects padded rows, which makes the type %s. ",
               jb_types[simplified->type].name);
    jb_say(&x->spark_why, "%s", x->spark.why.text);
    return jb_choose(&x->ours, &x->our_why, &(jb_request){.any_build = true, .any_filter = true},
                     &x->query, backend.pool, backend.isa,
                     backend.device ? &backend.device->info : NULL, error);
}

static bool measure(explanation *x, jb_error *error) {
    jb_contest *const contest = &x->contest;
    *contest = (jb_contest){.machine = &x->in->machine, .query = &x->query};
    double repetitions = 0;
    JB_TRY(
        jb_count_option(x->in, JB_OPTION_REPETITIONS, 1, JB_MAX_REPETITIONS, &repetitions, error) &&
        jb_count_option(x->in, JB_OPTION_MAX_PAIRS, 1, 0x1p62, &contest->most_pairs, error));
    contest->repetitions = (size_t)repetitions;
    const bool measured =
        !x->in->options[JB_OPTION_MEASURE] || jb_run_contest(contest, &x->c, error);
    x->in->wrong = contest->wrong;
    return measured;
}

static json_t *describe_method(jb_strategy strategy, jb_side build, jb_filter filter) {
    return json_pack("{ss ss? ss}", "strategy", jb_strategies[strategy].name, "build",
                     jb_side_name(build), "filter", jb_value_name(JB_AXIS_FILTER, filter));
}

static json_t *describe_choice(jb_strategy strategy, jb_side build, jb_filter filter,
                               const char *why) {
    const bool builds = strategy != JB_SORT_MERGE && strategy != JB_CARTESIAN;
    json_t *const choice = describe_method(strategy, builds ? build : JB_CONSTANT, filter);
    json_object_set_new(choice, "why", json_string(why));
    return choice;
}

static json_t *describe_entrant(const jb_contest *contest, const jb_entrant *e) {
    json_t *const row = describe_method(e->chosen.strategy, e->chosen.build, e->chosen.filter);
    const jb_passage hint = jb_spell_hints(e->hints);
    const bool ran = e->seconds > 0;
    json_object_update_new(
        row, json_pack("{so? so? ss?}", "time", ran ? json_real(1e3 * e->seconds) : NULL, "ratio",
                       ran ? json_real(e->seconds / jb_fastest(contest, false)->seconds) : NULL,
                       "hint", *hint.text ? hint.text : NULL));
    return row;
}

static json_t *describe_contest(const jb_contest *contest) {
    json_t *const named = json_array();
    for (size_t i = JB_NAMED_ENTRANTS; i < contest->count; i++)
        json_array_append_new(named, describe_entrant(contest, &contest->entrants[i]));
    const jb_entrant *const hinted = jb_fastest(contest, true);
    return json_pack("{so so so so ss? ss}", "spark",
                     describe_entrant(contest, &contest->entrants[JB_ENTRANT_SPARK]), "auto",
                     describe_entrant(contest, &contest->entrants[JB_ENTRANT_AUTO]), "strategies",
                     named, "fastest", describe_entrant(contest, jb_fastest(contest, false)),
                     "hint", hinted ? jb_spell_hints(hinted->hints).text : NULL, "note", CAVEAT);
}

static jb_passage spell_method(const char *chooser, const json_t *method) {
    jb_passage p = {""};
    jb_say(&p, "%s%s%s", chooser, *chooser ? ": " : "", jb_text_in(method, "strategy"));
    if (jb_text_in(method, "build"))
        jb_say(&p, ", build %s", jb_text_in(method, "build"));
    if (strcmp(jb_text_in(method, "filter"), "none") != 0)
        jb_say(&p, ", filter %s", jb_text_in(method, "filter"));
    return p;
}

static void show_entrant(const char *chooser, const json_t *row) {
    const double time = jb_number_in(row, "time");
    printf("  %-50s", spell_method(chooser, row).text);
    if (time > 0)
        printf(" %10.3f ms %9.2fx%s%s\n", time, jb_number_in(row, "ratio"),
               jb_text_in(row, "hint") ? "  " : "",
               jb_text_in(row, "hint") ? jb_text_in(row, "hint") : "");
    else
        puts("  skipped: too many pairs; see --max-pairs");
}

static void show_contest(const json_t *measured, const jb_contest *contest) {
    printf("\n  %-50s %13s %10s  %s\n", "validated and timed", "median", "vs fastest",
           "Spark's hint");
    const json_t *const named = json_object_get(measured, "strategies");
    for (size_t i = 0; i < json_array_size(named); i++)
        show_entrant("", json_array_get(named, i));
    show_entrant("spark", json_object_get(measured, "spark"));
    show_entrant("auto", json_object_get(measured, "auto"));
    printf("\nThe fastest was %s.\n", spell_method("", json_object_get(measured, "fastest")).text);
    if (jb_text_in(measured, "hint"))
        printf("Of those that a hint can ask of Spark, it was %s: /*+ %s */\n",
               jb_strategies[jb_fastest(contest, true)->chosen.strategy].name,
               jb_text_in(measured, "hint"));
    puts(CAVEAT);
}

static bool show(const explanation *x, jb_error *error) {
    const jb_spark_plan *const plan = &x->spark.final;
    json_t *const all = json_pack(
        "{so so so*}", "spark",
        describe_choice(plan->strategy, plan->build, plan->filter, x->spark_why.text), "auto",
        describe_choice(x->ours.strategy, x->ours.build, x->ours.filter, x->our_why.text),
        "measured", x->contest.count ? describe_contest(&x->contest) : NULL);
    if (!all)
        return JB_FAIL(error, "out of memory");
    if (x->in->options[JB_OPTION_JSON]) {
        json_dumpf(all, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
        putchar('\n');
    } else {
        for (const char *const *name = (const char *[]){"spark", "auto", NULL}; *name; name++) {
            fputs(spell_method(*name, json_object_get(all, *name)).text, stdout);
            jb_show_wrapped(jb_text_in(json_object_get(all, *name), "why"), WHY_INDENT);
            putchar('\n');
        }
        if (x->contest.count)
            show_contest(json_object_get(all, "measured"), &x->contest);
    }
    json_decref(all);
    return true;
}

static bool explain(jb_invocation *in, jb_error *error) {
    explanation x = {.in = in};
    const bool explained = jb_parse_values(&in->grid.axes[JB_AXIS_STRATEGY], JB_AXIS_STRATEGY,
                                           "spark", "", &in->arena, error) &&
                           jb_single_case(&x.c, &in->grid, "explain", error) && pose(&x, error) &&
                           decide(&x, error) && measure(&x, error) && show(&x, error);
    jb_query_release(&x.query);
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++)
        jb_table_release(&x.tables[side]);
    return explained;
}

const jb_command jb_explain_command = {
    .name = "explain",
    .usage = "explain (LEFT RIGHT | --left-bytes N --right-bytes N) --on COND [--measure] [--json]",
    .summary = "Say which join Spark would choose and which `auto` would, and why.",
    .most_operands = 2,
    .options = JB_RANGE(JB_OPTION_ON, JB_OPTION_TEXT) | JB_ONLY(JB_OPTION_REPETITIONS) |
               JB_ONLY(JB_OPTION_MAX_PAIRS) | JB_DEVICE_OPTIONS | JB_SPARK_OPTIONS |
               JB_RANGE(JB_OPTION_LEFT_BYTES, JB_OPTION_JSON),
    .axes = JB_RANGE(JB_AXIS_TYPE, JB_AXIS_PIN),
    .run = explain,
};
