#include "bench/plans.h"

#include <string.h>

#include "bench/axes.h"

enum { LINE_WIDTH = 100, ROW_INDENT = 4 };

void jb_add_settings(json_t *axes, const jb_spark_settings *settings) {
    const jb_passage hint = jb_spell_hints(settings->hints), conf = jb_spell_conf(settings);
    json_object_update_new(axes, json_pack("{ss* ss*}", "hint", *hint.text ? hint.text : NULL,
                                           "conf", *conf.text ? conf.text : NULL));
}

static json_t *describe_plan(const jb_spark_plan *plan) {
    return json_pack(
        "{ss ss? ss ss? sb}", "strategy", jb_strategies[plan->strategy].name, "build",
        jb_side_name(plan->build), "filter", jb_value_name(JB_AXIS_FILTER, plan->filter), "pruned",
        plan->filter ? jb_side_name(plan->pruned) : NULL, "splits_skew", plan->splits_skew);
}

static json_t *describe_side(const jb_spark_decision *d, jb_side side) {
    return json_pack(
        "{sI so* so*}", "estimated_bytes", (json_int_t)d->estimated[side], "measured_bytes",
        d->adapted ? json_integer((json_int_t)d->measured[side]) : NULL, "filled_partitions",
        d->filled[side] ? json_integer((json_int_t)d->filled[side]) : NULL);
}

json_t *jb_describe_decision(const jb_spark_decision *d) {
    return json_pack("{so so ss so so}", "first", describe_plan(&d->first), "final",
                     describe_plan(&d->final), "why", d->why.text, "left",
                     describe_side(d, JB_LEFT), "right", describe_side(d, JB_RIGHT));
}

void jb_show_wrapped(const char *text, int indent) {
    for (int column = LINE_WIDTH, length; *text; text += length + (text[length] == ' ')) {
        length = (int)strcspn(text, " ");
        if (column + 1 + length > LINE_WIDTH)
            column = printf("\n%*s%.*s", indent, "", length, text) - 1;
        else
            column += printf(" %.*s", length, text);
    }
}

void jb_show_decision(const jb_spark_decision *decision, const jb_spark_settings *settings) {
    jb_passage conf = jb_spell_conf(settings);
    for (char *comma = conf.text; (comma = strchr(comma, ','));)
        *comma = ' ';
    jb_show_wrapped(conf.text, ROW_INDENT);
    jb_show_wrapped(decision->why.text, ROW_INDENT);
}
