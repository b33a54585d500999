// The words in which a planner says why.
#pragma once

#include "table/condition.h"

// Starts zeroed. Long enough for all of Spark's settings at once; what does not fit is left out.
typedef struct {
    char text[1536];
} jb_passage;

// Appends to the passage.
void jb_say(jb_passage *passage, const char *format, ...) __attribute__((format(printf, 2, 3)));

// NULL for JB_CONSTANT.
static inline const char *jb_side_name(jb_side side) {
    return side == JB_LEFT ? "left" : side == JB_RIGHT ? "right" : NULL;
}

typedef struct {
    char text[24];
} jb_size_text;

// In powers of 1024, as Spark's settings are: "10 MB".
jb_size_text jb_spell_size(double bytes);
