#include "bench/axes.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "join/method.h"
#include "table/number.h"
#include "workloads/workload.h"

#define NAMES(...)                                                                                 \
    .names = (const char *const[]) {                                                               \
        __VA_ARGS__, NULL                                                                          \
    }

enum { MOST_VALUES = 1024, MOST_DEVICES = 256 };

static const char *type_name(size_t value) {
    return value < JB_JOIN_TYPES ? jb_types[value].name : NULL;
}

static const char *strategy_name(size_t value) {
    return value < JB_COUNT(jb_strategies) ? jb_strategies[value].name : NULL;
}

const jb_axis_info jb_axes[JB_AXES] = {
    [JB_AXIS_LEFT_ROWS] = {"left-rows", "rows of the left table", .high = JB_MAX_ROWS,
                           .fallback = 1 << 20},
    [JB_AXIS_RIGHT_ROWS] = {"right-rows", "rows of the right table", .high = JB_MAX_ROWS,
                            .fallback = 1 << 16},
    [JB_AXIS_KEY_TYPE] = {"key-type", "type of the keys", NAMES("int64", "int32", "string")},
    [JB_AXIS_KEY_COLUMNS] = {"key-columns", "columns in the key", .low = 1,
                             .high = JB_MAX_KEY_COLUMNS, .fallback = 1},
    [JB_AXIS_KEYS] = {"keys", "spread of the key values", NAMES("sparse", "dense", "strided")},
    [JB_AXIS_ORDER] = {"order", "order of the rows", NAMES("shuffled", "sorted")},
    [JB_AXIS_ZIPF] = {"zipf", "Zipf exponent of the left keys", .high = 2, .fractional = true},
    [JB_AXIS_RIGHT_ZIPF] = {"right-zipf", "Zipf exponent of the right keys", .high = 2,
                            .fractional = true},
    [JB_AXIS_MATCH] = {"match", "share of left rows whose key is on the right", .high = 1,
                       .fractional = true, .fallback = 1},
    [JB_AXIS_DUPS] = {"dups", "right rows for each right key", .low = 1, .high = JB_MAX_ROWS,
                      .fallback = 1},
    [JB_AXIS_NULLS] = {"nulls", "share of each side's keys that are NULL", .high = 1,
                       .fractional = true},
    [JB_AXIS_PAYLOADS] = {"payloads", "other columns on each side", .high = JB_MAX_PAYLOADS,
                          .fallback = 1},
    [JB_AXIS_SEED] = {"seed", "seed of the generator", .high = 0x1p53 - 1, .fallback = 1},
    [JB_AXIS_CONDITION] = {"condition", "join condition",
                           NAMES("equal", "equal+residual", "band", "less")},
    [JB_AXIS_RIGHT_KEEP] = {"right-keep", "share of right rows that pass a filter in the condition",
                            .high = 1, .fractional = true, .fallback = 1},
    [JB_AXIS_TYPE] = {"type", "join type, in any of Spark's spellings", .name_of = type_name},
    [JB_AXIS_OUTPUT] = {"output", "what the join produces", NAMES("rows", "pairs", "sum")},
    [JB_AXIS_BACKEND] = {"backend", "where it runs; also opencl:N",
                         NAMES("cpu", "scalar", "avx2", "avx512", "neon", "opencl")},
    [JB_AXIS_PLACEMENT] = {"placement", "where an OpenCL join's input and result lie",
                           NAMES("device", "host")},
    [JB_AXIS_THREADS] = {"threads", "worker threads; by default one for each usable core", .low = 1,
                         .high = JB_MAX_THREADS},
    [JB_AXIS_PIN] = {"pin", "how threads are pinned", NAMES("spread", "compact", "none")},
    [JB_AXIS_STRATEGY] = {"strategy", "join algorithm", .name_of = strategy_name},
    [JB_AXIS_FILTER] = {"filter", "runtime filter; only auto and spark choose their own",
                        NAMES("none", "bloom", "semi-join", "auto"), .fallback = JB_FILTER_AUTO},
    [JB_AXIS_BUILD] = {"build", "side that is built", NAMES("auto", "left", "right")},
};

const char *jb_value_name(jb_axis axis, size_t value) {
    const jb_axis_info *const info = &jb_axes[axis];
    return info->name_of ? info->name_of(value) : info->names ? info->names[value] : NULL;
}

void jb_list_names(char *text, size_t size, jb_axis axis) {
    size_t used = 0;
    text[0] = '\0';
    for (size_t i = 0; jb_value_name(axis, i) && used < size; i++)
        used += (size_t)snprintf(text + used, size - used, "%s%s", i ? ", " : "",
                                 jb_value_name(axis, i));
}

jb_spelling jb_spell_value(jb_axis axis, double value) {
    jb_spelling s;
    const char *unit = "";
    if (axis == JB_AXIS_BACKEND && value >= JB_BACKEND_DEVICE) {
        snprintf(s.text, sizeof s.text, "opencl:%.0f", value - JB_BACKEND_DEVICE);
    } else if (jb_value_name(axis, 0)) {
        snprintf(s.text, sizeof s.text, "%s", jb_value_name(axis, (size_t)value));
    } else {
        for (const char *units = "K\0M\0G\0";
             axis <= JB_AXIS_RIGHT_ROWS && *units && value > 0 && fmod(value, 1024) == 0;
             units += 2, value /= 1024)
            unit = units;
        snprintf(s.text, sizeof s.text, "%.*g%s", jb_axes[axis].fractional ? 15 : 16, value, unit);
    }
    return s;
}

_Static_assert((int)JB_FILTER_AUTO == (int)JB_FILTERS, "--filter lists every filter");

// Names compare as Spark's do: whatever their case, underscores, hyphens and spaces.
static bool same_spelling(jb_text a, jb_text b) {
    for (size_t i = 0, j = 0;; i++, j++) {
        while (i < a.length && strchr("_- ", a.bytes[i]))
            i++;
        while (j < b.length && strchr("_- ", b.bytes[j]))
            j++;
        if (i == a.length || j == b.length)
            return i == a.length && j == b.length;
        if (tolower((unsigned char)a.bytes[i]) != b.bytes[j])
            return false;
    }
}

static bool spells(jb_text text, const char *words) {
    for (size_t length; (length = strcspn(words, " ")); words += length + (words[length] == ' '))
        if (same_spelling(text, (jb_text){words, length}))
            return true;
    return false;
}

typedef struct {
    jb_values *values;
    jb_axis axis;
    const char *origin;
    jb_error *error;
} parsing;

static bool add_value(const parsing *p, double value) {
    if (jb_axes[p->axis].fractional) // values that are spelled alike are one, as 0.7% and 0.007 are
        value = strtod(jb_spell_value(p->axis, value).text, NULL);
    for (size_t i = 0; i < p->values->count; i++)
        if (p->values->values[i] == value)
            return true;
    if (p->values->count == MOST_VALUES)
        return JB_FAIL(p->error, "%s: more than %d values", p->origin, MOST_VALUES);
    p->values->values[p->values->count++] = value;
    return true;
}

static bool add_name(const parsing *p, const char *item) {
    const jb_text text = {item, strlen(item)};
    const bool all = spells(text, "all");
    p->values->all |= all;
    for (size_t i = 0; jb_value_name(p->axis, i); i++) {
        if (all && !(p->axis == JB_AXIS_BACKEND && i == JB_BACKEND_CPU) &&
            !(p->axis == JB_AXIS_FILTER && i == JB_FILTER_AUTO))
            JB_TRY(add_value(p, (double)i));
        else if (spells(text, jb_value_name(p->axis, i)) ||
                 (p->axis == JB_AXIS_TYPE && spells(text, jb_types[i].aliases)))
            return add_value(p, (double)i);
    }
    double device;
    if (p->axis == JB_AXIS_BACKEND && strncasecmp(item, "opencl:", 7) == 0)
        return jb_parse_count(item + 7, 0, MOST_DEVICES, p->origin, &device, p->error) &&
               add_value(p, JB_BACKEND_DEVICE + device);
    char names[256];
    jb_list_names(names, sizeof names, p->axis);
    return all || JB_FAIL(p->error, "%s: '%s' is not one of %s", p->origin, item, names);
}

// Reads a number and its unit, and moves past them.
static bool take_number(const char **text, double *number) {
    char digits[32];
    const char *const dots = strstr(*text, "..");
    snprintf(digits, sizeof digits, "%.*s", dots ? (int)(dots - *text) : (int)sizeof digits, *text);
    char *end;
    *number = strtod(digits, &end) + 0.0;
    if (end == digits || !isfinite(*number))
        return false;
    *text += end - digits;
    const char *const units = "kmg%", *const unit =
                                          strchrnul(units, tolower((unsigned char)**text));
    if (*unit) {
        *number = *unit == '%' ? *number / 100 : ldexp(*number, 10 * (int)(unit - units + 1));
        ++*text;
    }
    return true;
}

static bool check_number(double number, double low, double high, bool fractional,
                         const char *origin, jb_error *error) {
    return (number >= low && number <= high && (fractional || number == floor(number))) ||
           JB_FAIL(error, "%s: %.15g is not a %s from %.16g to %.16g", origin, number,
                   fractional ? "number" : "whole number", low, high);
}

bool jb_parse_count(const char *text, double low, double high, const char *origin, double *count,
                    jb_error *error) {
    const char *rest = text;
    if (!take_number(&rest, count) || *rest)
        return JB_FAIL(error, "%s: '%s' is not a number such as 500, 64K or 8G", origin, text);
    return check_number(*count, low, high, false, origin, error);
}

// NUMBER, or FIRST..LAST with *FACTOR (by default *2) or +STEP.
static bool add_numbers(const parsing *p, const char *item) {
    const jb_axis_info *const info = &jb_axes[p->axis];
    if (item[0] == '0' && isdigit((unsigned char)item[1]))
        return JB_FAIL(p->error,
                       "%s: '%s' starts with a zero; commas separate values, not thousands",
                       p->origin, item);
    const char *rest = item;
    double first = 0, last, step = 2;
    char how = '*';
    bool read = take_number(&rest, &first);
    last = first;
    if (read && strncmp(rest, "..", 2) == 0) {
        rest += 2;
        read = take_number(&rest, &last);
        if (read && (*rest == '*' || *rest == '+')) {
            how = *rest++;
            read = take_number(&rest, &step);
        }
    }
    if (!read || *rest)
        return JB_FAIL(p->error, "%s: '%s' is neither a number nor a range such as 1K..64M*4",
                       p->origin, item);
    JB_TRY(check_number(first, info->low, info->high, info->fractional, p->origin, p->error) &&
           check_number(last, info->low, info->high, info->fractional, p->origin, p->error));
    if (last < first || (last > first && (how == '*' ? first * step : first + step) <= first))
        return JB_FAIL(p->error, "%s: the range '%s' does not climb", p->origin, item);
    for (int i = 0; i <= MOST_VALUES; i++) {
        // Twelve digits drop the error of adding tenths.
        char digits[32];
        const double exact = how == '*' ? first * pow(step, i) : first + step * i;
        snprintf(digits, sizeof digits, "%.12g", exact);
        const double value = i == 0             ? first
                             : info->fractional ? strtod(digits, NULL)
                                                : round(exact);
        if (value > last || (i > 0 && last == first))
            return true;
        JB_TRY(add_value(p, value));
    }
    return JB_FAIL(p->error, "%s: more than %d values", p->origin, MOST_VALUES);
}

bool jb_parse_values(jb_values *values, jb_axis axis, const char *text, const char *origin,
                     jb_arena *arena, jb_error *error) {
    if (!values->values)
        JB_TRY(values->values = jb_allocate(arena, MOST_VALUES * sizeof(double), error));
    const parsing p = {values, axis, origin, error};
    for (size_t length;; text += length + 1) {
        length = strcspn(text, ",");
        const jb_text trimmed = jb_trim((jb_text){text, length});
        const char *const item =
            jb_format(arena, error, "%.*s", (int)trimmed.length, trimmed.bytes);
        JB_TRY(item && (jb_value_name(axis, 0) ? add_name(&p, item) : add_numbers(&p, item)));
        if (!text[length])
            return true;
    }
}
