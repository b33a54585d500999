// Spark's plans and settings, for result files and for people.
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "plan/spark/planner.h"

// Adds `hint` and `conf` to a `case` object, if they are given.
void jb_add_settings(json_t *axes, const jb_spark_settings *settings);

// A result's `spark` object.
json_t *jb_describe_decision(const jb_spark_decision *decision);

// Prints the words in lines of a terminal's usual width, each after a newline and `indent` spaces.
void jb_show_wrapped(const char *text, int indent);

// The lines under a case's row: its hints and settings, and the reason for its plan.
void jb_show_decision(const jb_spark_decision *decision, const jb_spark_settings *settings);
