// Figures as people read them, and text from a file or a flag printed so that it stays text.
#pragma once

#include <stdint.h>
#include <stdio.h>

typedef struct {
    char text[32];
} jb_spelling;

// These have three significant digits: "43.1 G", "18.0 ms", "512 KiB".
jb_spelling jb_spell_quantity(double value);
jb_spelling jb_spell_seconds(double seconds);
jb_spelling jb_spell_capacity(double bytes);

jb_spelling jb_spell_count(uint64_t count);    // "4,194,304"
jb_spelling jb_spell_duration(double seconds); // roughly: "0.4 s", "12 min", "2.5 h"

// Each prints a control character as a space. In the last two, what is not UTF-8 becomes `?`.
typedef void jb_printer(FILE *stream, const char *text);
jb_printer jb_print_plainly, jb_print_markdown, jb_print_xml;
