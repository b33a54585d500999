#include "bench/words.h"

#include <ctype.h>
#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "runtime/basics.h"

static jb_spelling spell_scaled(double value, double step, const char *const *units,
                                size_t unit_count) {
    size_t unit = 0;
    for (; value >= step - 0.5 && unit + 1 < unit_count; unit++)
        value /= step;
    jb_spelling s;
    snprintf(s.text, sizeof s.text, "%.*f %s", (value < 99.95) + (value < 9.995), value,
             units[unit]);
    return s;
}

jb_spelling jb_spell_quantity(double value) {
    static const char *const units[] = {"", "k", "M", "G", "T"};
    return spell_scaled(value, 1000, units, JB_COUNT(units));
}

jb_spelling jb_spell_seconds(double seconds) {
    static const char *const units[] = {"us", "ms", "s "};
    return spell_scaled(seconds * 1e6, 1000, units, JB_COUNT(units));
}

jb_spelling jb_spell_capacity(double bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    return spell_scaled(bytes, 1024, units, JB_COUNT(units));
}

jb_spelling jb_spell_count(uint64_t count) {
    char digits[24];
    jb_spelling s;
    char *end = s.text;
    for (int left = snprintf(digits, sizeof digits, "%" PRIu64, count), i = 0; left > 0; i++) {
        *end++ = digits[i];
        if (--left && left % 3 == 0)
            *end++ = ',';
    }
    *end = '\0';
    return s;
}

jb_spelling jb_spell_duration(double seconds) {
    jb_spelling s;
    if (seconds >= 2 * 3600)
        snprintf(s.text, sizeof s.text, "%.1f h", seconds / 3600);
    else if (seconds >= 2 * 60)
        snprintf(s.text, sizeof s.text, "%.0f min", seconds / 60);
    else
        snprintf(s.text, sizeof s.text, "%.*f s", seconds < 9.95, fmax(seconds, 0.1));
    return s;
}

void jb_print_plainly(FILE *stream, const char *text) {
    for (; *text; text++)
        putc(iscntrl((unsigned char)*text) ? ' ' : *text, stream);
}

// A character that the markup would act on is printed by `escape`, which is a format.
static void print_escaped(FILE *stream, const char *text, const char *special, const char *escape) {
    json_t *const valid = json_string(text);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        const bool noncharacter = c[0] == 0xef && c[1] == 0xbf && c[2] >= 0xbe; // XML forbids two
        if (iscntrl(*c)) {
            putc(' ', stream);
        } else if (noncharacter || (!valid && !isascii(*c))) {
            putc('?', stream);
            c += noncharacter ? 2 : 0;
        } else if (strchr(special, *c) && (*c != ':' || c[1] == '/')) { // a URL would become a link
            fprintf(stream, escape, *c);
        } else {
            putc(*c, stream);
        }
    }
    json_decref(valid);
}

void jb_print_markdown(FILE *stream, const char *text) {
    print_escaped(stream, text, "\\`*_[]<>|&#!~$@:", "\\%c");
}

void jb_print_xml(FILE *stream, const char *text) {
    print_escaped(stream, text, "<>&\"", "&#%d;");
}
