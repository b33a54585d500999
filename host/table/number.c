#include "table/number.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

bool jb_read_plain_integer(jb_text text, int64_t *value) {
    const bool negative = text.length && text.bytes[0] == '-';
    return read_digits(text.bytes + negative, text.length - negative, negative, value) &&
           (text.bytes[negative] != '0' || text.length == 1);
}

jb_kind jb_read_number(jb_text text, int64_t *integer, double *real) {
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

bool jb_points_may_group(const jb_column *text, size_t rows) {
    bool any = false;
    for (size_t row = 0; text->from_semicolons && row < rows; row++) {
        const jb_text value = jb_trim(jb_text_at(text, row));
        const char *const point = memchr(value.bytes, '.', value.length);
        if (point && (value.bytes + value.length - point != 4 || point - value.bytes > 4 ||
                      *value.bytes == '0'))
            return false;
        any |= point != NULL;
    }
    return any;
}

static jb_text spell_integer(int64_t value, char room[JB_NUMBER_TEXT]) {
    char *first = room + JB_NUMBER_TEXT;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do
        *--first = (char)('0' + rest % 10);
    while (rest /= 10);
    if (value < 0)
        *--first = '-';
    return (jb_text){first, (size_t)(room + JB_NUMBER_TEXT - first)};
}

static jb_text spell_real(double value, bool single, char room[JB_NUMBER_TEXT]) {
    if (isnan(value))
        return (jb_text){"NaN", 3};
    for (int digits = single ? 6 : 15;; digits++) {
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
    return spell_integer(jb_integer_at(column, row), room);
}
