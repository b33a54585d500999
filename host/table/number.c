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
    return *end || !*rest || strpbrk(copy, "xX(") ? JB_TEXT : JB_REAL;
}

bool jb_column_numbers(jb_column *numbers, size_t *bad_row, const jb_column *text, size_t rows,
                       jb_arena *arena, jb_error *error) {
    *numbers = (jb_column){.name = text->name, .kind = JB_INT64, .valid = text->valid};
    JB_TRY(numbers->values = jb_allocate(arena, rows * sizeof(int64_t), error));
    int64_t *const integers = numbers->values;
    double *const reals = numbers->values;
    for (size_t row = 0; row < rows; row++) {
        int64_t integer = 0;
        double real = 0;
        const jb_kind kind = jb_is_null(text, row)
                                 ? JB_INT64
                                 : jb_read_number(jb_text_at(text, row), &integer, &real);
        if (kind == JB_TEXT) {
            numbers->kind = JB_TEXT;
            *bad_row = row;
            return true;
        }
        if (kind == JB_REAL && numbers->kind == JB_INT64) {
            for (size_t earlier = 0; earlier < row; earlier++)
                reals[earlier] = (double)integers[earlier];
            numbers->kind = JB_REAL;
        }
        if (numbers->kind == JB_REAL)
            reals[row] = real;
        else
            integers[row] = integer;
    }
    return true;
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
