#include "table/number.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "table/digits.h"

jb_text jb_trim(jb_text text) {
    while (text.length && isspace((unsigned char)text.bytes[0]))
        text.bytes++, text.length--;
    while (text.length && isspace((unsigned char)text.bytes[text.length - 1]))
        text.length--;
    return text;
}

static bool read_digits(const char *digits, size_t count, bool negative, int64_t *value) {
    int64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        const int digit = digits[i] - '0';
        if (digit < 0 || digit > 9 || __builtin_mul_overflow(total, 10, &total) ||
            __builtin_add_overflow(total, negative ? -digit : digit, &total))
            return false;
    }
    *value = total;
    return count > 0;
}

static const double POWERS_OF_TEN[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,
                                       1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19};

// Reads the likes of -12.5 and 007. With so few digits, one division is rounded rightly.
static jb_kind read_short_decimal(jb_text text, int64_t *integer, double *real) {
    const bool negative = text.length && text.bytes[0] == '-';
    if (text.length == negative || text.length - negative > DBL_DIG)
        return JB_TEXT;
    int64_t whole = 0, all = 0;
    size_t point = 0;
    for (size_t i = negative; i < text.length; i++) {
        const unsigned digit = (unsigned)(text.bytes[i] - '0');
        if (digit <= 9)
            all = all * 10 + digit;
        else if (text.bytes[i] == '.' && !point && i > negative)
            point = i, whole = all;
        else
            return JB_TEXT;
    }
    const double scale = POWERS_OF_TEN[point ? text.length - point - 1 : 0];
    whole = point ? whole : all;
    *integer = negative ? -whole : whole;
    *real = (double)(negative ? -all : all) / scale;
    return whole * (int64_t)scale == all ? JB_INT64 : JB_REAL;
}

jb_kind jb_read_number(jb_text text, int64_t *integer, double *real) {
    const jb_kind kind = read_short_decimal(text, integer, real);
    if (kind != JB_TEXT)
        return kind;
    char copy[128];
    text = jb_trim(text);
    if (text.length == 0 || text.length >= sizeof copy)
        return JB_TEXT;
    *(char *)mempcpy(copy, text.bytes, text.length) = '\0';
    const char *const digits = copy + (*copy == '-' || *copy == '+');
    const size_t digit_count = strspn(digits, "0123456789");
    const char *const rest = digits + digit_count;
    const bool whole = !*rest || (*rest == '.' && !rest[1 + strspn(rest + 1, "0")]);
    if (whole && read_digits(digits, digit_count, *copy == '-', integer)) {
        *real = (double)*integer;
        return JB_INT64;
    }
    char *end;
    *real = strtod(copy, &end);
    return *end || whole || strpbrk(copy, "xX(") ? JB_TEXT : JB_REAL;
}

static bool has_decimal_comma(jb_text text) {
    const char *const comma = memchr(text.bytes, ',', text.length);
    int64_t integer;
    double real;
    return comma &&
           jb_read_number((jb_text){text.bytes, (size_t)(comma - text.bytes)}, &integer, &real) !=
               JB_TEXT &&
           jb_read_number((jb_text){comma + 1, text.length - (size_t)(comma + 1 - text.bytes)},
                          &integer, &real) != JB_TEXT;
}

// Whether there are numbers, and at most one word between them.
static bool is_doubtful(const jb_column *column, size_t rows) {
    jb_text word = {0};
    bool any_number = false;
    for (size_t row = 0; row < rows; row++) {
        const jb_text text = jb_trim(jb_text_at(column, row));
        int64_t integer;
        double real;
        if (jb_is_null(column, row) || !text.length)
            continue;
        if (jb_read_number(text, &integer, &real) != JB_TEXT || has_decimal_comma(text))
            any_number = true;
        else if (!word.bytes)
            word = text;
        else if (word.length != text.length || memcmp(word.bytes, text.bytes, text.length) != 0)
            return false;
    }
    return any_number;
}

// Reads every row as the column's kind, and returns the first that cannot be, or `rows`.
static size_t read_numbers(jb_column *numbers, const jb_column *text, size_t rows) {
    for (size_t row = 0; row < rows; row++) {
        int64_t integer = 0;
        double real = 0;
        numbers->valid[row] = !jb_is_null(text, row) && jb_trim(jb_text_at(text, row)).length;
        const jb_kind kind =
            numbers->valid[row] ? jb_read_number(jb_text_at(text, row), &integer, &real) : JB_INT64;
        if (kind > numbers->kind ||
            (numbers->kind == JB_REAL && kind == JB_INT64 && (__int128)real != integer))
            return row;
        if (numbers->kind == JB_REAL)
            ((double *)numbers->values)[row] = real;
        else
            ((int64_t *)numbers->values)[row] = integer;
    }
    return rows;
}

bool jb_column_numbers(jb_numbers *numbers, const jb_column *text, size_t rows, jb_arena *arena,
                       jb_error *error) {
    *numbers = (jb_numbers){.column = {.name = text->name, .kind = JB_INT64}};
    jb_column *const column = &numbers->column;
    JB_TRY(column->values = jb_allocate(arena, rows * sizeof(int64_t), error));
    JB_TRY(column->valid = jb_allocate(arena, rows, error));
    while (column->kind < JB_TEXT && (numbers->bad_row = read_numbers(column, text, rows)) < rows)
        column->kind++;
    if (column->kind == JB_TEXT)
        numbers->doubtful = is_doubtful(text, rows);
    else if (!jb_has_nulls(column, rows))
        column->valid = NULL;
    return true;
}

jb_text jb_point_that_may_group(const jb_column *text, size_t rows) {
    jb_text first = {0};
    for (size_t row = 0; text->from_semicolons && row < rows; row++) {
        const jb_text value = jb_trim(jb_text_at(text, row));
        const char *const point = memchr(value.bytes, '.', value.length);
        const char *const digits = value.bytes + (point && strchr("+-", *value.bytes));
        if (point && (value.bytes + value.length - point != 4 || point == digits ||
                      point - digits > 3 || *digits == '0'))
            return (jb_text){0};
        if (point && !first.bytes)
            first = value;
    }
    return first;
}

// Writes digits / 10^decimals, without zeros at the end of its fraction.
static char *put_decimal(char *out, uint64_t digits, size_t decimals) {
    char spelled[JB_NUMBER_TEXT], *end = spelled + sizeof spelled;
    memset(spelled, '0', sizeof spelled);
    const char *const start = jb_put_integer(end, (int64_t)digits), *const point = end - decimals;
    const char *const first = point > start ? start : point - 1;
    while (end > point && end[-1] == '0')
        end--;
    out = mempcpy(out, first, (size_t)(point - first));
    *out = '.';
    return mempcpy(out + (end > point), point, (size_t)(end - point));
}

// What the loop in spell_real gives for a positive number that needs no exponent, but in exact
// arithmetic on 128 bits: value = significand / 2^shift.
static char *put_moderate_real(char *out, double value, bool single) {
    const int bits = single ? FLT_MANT_DIG : DBL_MANT_DIG;
    int exponent;
    const uint64_t significand =
        (uint64_t)(frexp(value, &exponent) * (double)(UINT64_C(1) << bits));
    const int shift = bits - exponent;
    const uint64_t scaled = (uint64_t)((unsigned __int128)significand * 10000 >> shift);
    size_t places = 1; // before the point, plus four
    while (places < 19 && scaled >= (uint64_t)POWERS_OF_TEN[places])
        places++;
    size_t decimals = (single ? FLT_DIG : DBL_DIG) + 4 - places;
    for (__int128 scale = (uint64_t)POWERS_OF_TEN[decimals];; scale *= 10, decimals++) {
        const __int128 exact = significand * scale, half = (__int128)1 << (shift - 1);
        const __int128 digits = (exact + half - 1 + (exact >> shift & 1)) >> shift;
        const __int128 excess = (digits << shift) - exact;
        // Below a power of two, the neighbour is half as far away.
        const int nearness = significand & (significand - 1) ? 2 : 4;
        if (2 * excess < scale && -nearness * excess < scale)
            return put_decimal(out, (uint64_t)digits, decimals);
    }
}

static jb_text spell_real(double value, bool single, char room[JB_NUMBER_TEXT]) {
    if (isnan(value))
        return (jb_text){memcpy(room, "NaN", sizeof "NaN"), 3};
    if (fabs(value) >= 1e-4 && fabs(value) < POWERS_OF_TEN[single ? FLT_DIG : DBL_DIG]) {
        *room = '-';
        return (jb_text){
            room, (size_t)(put_moderate_real(room + (value < 0), fabs(value), single) - room)};
    }
    for (int digits = single ? FLT_DIG : DBL_DIG;; digits++) {
        const int length = snprintf(room, JB_NUMBER_TEXT, "%.*g", digits, value);
        if ((single ? strtof(room, NULL) : strtod(room, NULL)) == value)
            return (jb_text){room, (size_t)length};
    }
}

jb_text jb_spell(const jb_column *column, size_t row, char room[JB_NUMBER_TEXT]) {
    if (column->kind == JB_TEXT)
        return jb_text_at(column, row);
    if (column->kind == JB_REAL)
        return spell_real(jb_real_at(column, row), column->npy_type != NULL, room);
    const char *const first = jb_put_integer(room + JB_NUMBER_TEXT, jb_integer_at(column, row));
    return (jb_text){first, (size_t)(room + JB_NUMBER_TEXT - first)};
}
