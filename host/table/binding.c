#include "table/binding.h"

#include <stdio.h>
#include <string.h>

#include "runtime/basics.h"
#include "table/csv.h"
#include "table/number.h"

// How much of a user's text a message quotes.
enum { QUOTED_VALUE = 40, QUOTED_NAMES = 200 };

jb_operator jb_mirror(jb_operator op) {
    return op == JB_LESS            ? JB_GREATER
           : op == JB_LESS_EQUAL    ? JB_GREATER_EQUAL
           : op == JB_GREATER       ? JB_LESS
           : op == JB_GREATER_EQUAL ? JB_LESS_EQUAL
                                    : op;
}

// Counts the columns of that name; an exact spelling wins over loose ones.
static size_t find_columns(const jb_table *table, const char *name, const jb_column **found) {
    size_t count = 0;
    for (int loose = 0; loose < 2 && !count; loose++)
        for (size_t i = 0; i < table->column_count; i++) {
            const jb_column *const column = &table->columns[i];
            if (loose ? jb_same_name(column->name, name) : strcmp(column->name, name) == 0)
                *found = column, count++;
        }
    return count;
}

// The line near the top of a CSV file that has the name as a field, or 0.
static size_t line_naming(const jb_table *table, const char *name) {
    enum { TOP_BYTES = 4096 };
    const char *const rows = table->csv.rows;
    for (const char *at = rows; at && *at && at < rows + TOP_BYTES;) {
        char field[QUOTED_NAMES];
        const size_t length = strcspn(at, ",;\t|\"\r\n");
        snprintf(field, sizeof field, "%.*s", (int)jb_min(length, sizeof field), at);
        if (length && jb_same_name(field, name))
            return jb_csv_line(table->csv.text, at);
        at += length + 1;
    }
    return 0;
}

static bool fail_no_column(const jb_table *table, const char *name, bool bare, jb_error *error) {
    const size_t line = line_naming(table, name);
    if (line)
        return JB_FAIL(error,
                       "%s has no column '%s', but line %zu has that name (is there a title above "
                       "the header?)",
                       table->name, name, line);
    char names[QUOTED_NAMES] = "";
    size_t used = 0;
    for (size_t i = 0; i < table->column_count && used < sizeof names; i++)
        used += (size_t)snprintf(names + used, sizeof names - used, "%s%s", i ? ", " : "",
                                 table->columns[i].name);
    return JB_FAIL(error, "%s has no column '%s'; it has %s%s%s", table->name, name, names,
                   used < sizeof names ? "" : "...",
                   bare ? ". Nor has the other table; a text goes in single quotes" : "");
}

static bool imagine_column(jb_operand *operand, jb_side side, const char *name,
                           const jb_scope *scope) {
    if (side == JB_CONSTANT)
        return JB_FAIL(scope->error, "without the tables, write l.%s or r.%s", name, name);
    jb_column *const column = jb_allocate(scope->arena, sizeof *column, scope->error);
    JB_TRY(column);
    *column = (jb_column){.name = name, .kind = JB_INT64};
    *operand = (jb_operand){.side = side, .named = column, .column = column};
    return true;
}

bool jb_bind_column(jb_operand *operand, jb_side side, const char *name, const jb_scope *scope) {
    if (scope->tables[JB_LEFT]->stated_bytes)
        return imagine_column(operand, side, name, scope);
    const jb_column *column = NULL;
    const bool bare = side == JB_CONSTANT;
    if (bare) {
        const bool in_left = find_columns(scope->tables[JB_LEFT], name, &column);
        const bool in_right = find_columns(scope->tables[JB_RIGHT], name, &column);
        if (in_left && in_right)
            return JB_FAIL(scope->error, "both tables have a column '%s': write l.%s or r.%s", name,
                           name, name);
        side = in_right ? JB_RIGHT : JB_LEFT;
    }
    const jb_table *const table = scope->tables[side];
    const size_t count = find_columns(table, name, &column);
    if (count == 0)
        return fail_no_column(table, name, bare, scope->error);
    if (count > 1)
        return JB_FAIL(scope->error, "%s has %zu columns named '%s'", table->name, count, name);
    *operand = (jb_operand){.side = side, .named = column, .column = column};
    return true;
}

static size_t rows_of(const jb_operand *operand, const jb_scope *scope) {
    return operand->side == JB_CONSTANT ? 1 : scope->tables[operand->side]->rows;
}

static const char *table_of(const jb_operand *operand, const jb_scope *scope) {
    return operand->side == JB_CONSTANT ? "the condition" : scope->tables[operand->side]->name;
}

static const char *remedy_for(jb_text value) {
    enum { EXACT_DIGITS = 15 }; // of a real
    const jb_text text = jb_trim(value);
    const size_t sign = text.length && (*text.bytes == '-' || *text.bytes == '+');
    if (sign + strspn(text.bytes + sign, "0123456789.,") >= text.length) {
        if (memchr(text.bytes, ',', text.length))
            return "save numbers with no decimal commas or thousands marks, or use";
        if (text.length > EXACT_DIGITS && strspn(text.bytes + sign, "0123456789") > EXACT_DIGITS)
            return "as a number it would lose digits, so use";
    }
    return "use --null if it means NULL, or";
}

static bool fail_not_a_number(const jb_operand *text, size_t bad_row, const char *because,
                              const jb_scope *scope) {
    const jb_text value = jb_text_at(text->named, bad_row);
    return JB_FAIL(
        scope->error,
        "%s line %zu: %s has '%.*s' in row %zu, which cannot be read as a number, but %s; %s "
        "--text COLUMN to compare as text",
        table_of(text, scope), jb_csv_line(text->named->heap, value.bytes), text->named->name,
        (int)jb_min(value.length, QUOTED_VALUE), value.bytes, bad_row + 1, because,
        remedy_for(value));
}

// Reads an untyped operand as numbers if it spells nothing else.
static bool try_numbers(jb_operand *operand, size_t *bad_row, const jb_scope *scope) {
    if (!operand->named->untyped)
        return true;
    jb_numbers *const numbers = jb_allocate(scope->arena, sizeof *numbers, scope->error);
    JB_TRY(numbers && jb_column_numbers(numbers, operand->named, rows_of(operand, scope),
                                        scope->arena, scope->error));
    const jb_text grouped = numbers->column.kind == JB_TEXT
                                ? (jb_text){0}
                                : jb_point_that_may_group(operand->named, rows_of(operand, scope));
    if (grouped.bytes)
        return JB_FAIL(
            scope->error,
            "%s line %zu: %s has numbers like %.*s between semicolons, where the point may mark "
            "thousands; save the file without such marks, or with commas between fields",
            table_of(operand, scope), jb_csv_line(operand->named->heap, grouped.bytes),
            operand->named->name, (int)grouped.length, grouped.bytes);
    *bad_row = numbers->bad_row;
    if (numbers->column.kind != JB_TEXT)
        operand->column = &numbers->column;
    return !numbers->doubtful ||
           fail_not_a_number(operand, *bad_row, "the column looks numeric", scope);
}

static bool fail_mixed(const jb_operand *text, size_t bad_row, const jb_operand *number,
                       const jb_scope *scope) {
    const char *const because = jb_format(scope->arena, scope->error, "%s in %s is numeric",
                                          number->named->name, table_of(number, scope));
    JB_TRY(because);
    if (text->named->untyped)
        return fail_not_a_number(text, bad_row, because, scope);
    return JB_FAIL(scope->error,
                   "%s in %s is text, but %s; --text COLUMN reads a CSV column as text",
                   text->named->name, table_of(text, scope), because);
}

static bool is_declared_text(const jb_operand *operand) {
    return operand->named->kind == JB_TEXT && !operand->named->untyped;
}

static bool choose_domain(jb_term *term, bool fractional, const jb_scope *scope) {
    jb_operand *const a = &term->operands[0], *const b = &term->operands[1];
    size_t bad_rows[2] = {0};
    if (!is_declared_text(a) && !is_declared_text(b))
        JB_TRY(try_numbers(a, &bad_rows[0], scope) && try_numbers(b, &bad_rows[1], scope));
    if (a->column->kind != JB_TEXT && b->column->kind != JB_TEXT) {
        const bool real = fractional || a->column->kind == JB_REAL || b->column->kind == JB_REAL;
        term->domain = real ? JB_REAL : JB_INT64;
        return true;
    }
    term->domain = JB_TEXT;
    for (size_t i = 0; i < 2; i++) {
        const jb_operand *const own = &term->operands[i], *const other = &term->operands[!i];
        // A column with no values at all has no type to disagree with.
        if (own->column->kind != JB_TEXT && !jb_all_null(own->column, rows_of(own, scope)) &&
            !jb_all_null(other->column, rows_of(other, scope)))
            return fail_mixed(other, bad_rows[!i], own, scope);
        if (own->column->kind == JB_TEXT && own->real_offset != 0)
            return JB_FAIL(scope->error, "%s in %s is text, so no number can be added to it",
                           own->named->name, table_of(own, scope));
    }
    return true;
}

bool jb_bind_term(jb_condition *condition, jb_term term, bool fractional, const jb_scope *scope) {
    if (condition->count == JB_MAX_TERMS)
        return JB_FAIL(scope->error, "a condition may have at most %d comparisons", JB_MAX_TERMS);
    if (term.op == JB_IS_NULL || term.op == JB_IS_NOT_NULL)
        term.domain = JB_INT64;
    else
        JB_TRY(choose_domain(&term, fractional, scope));
    if (term.operands[0].side == JB_RIGHT && term.operands[1].side == JB_LEFT)
        term = (jb_term){jb_mirror(term.op), term.domain, {term.operands[1], term.operands[0]}};
    condition->terms[condition->count++] = term;
    return true;
}
