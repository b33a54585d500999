#include "table/query.h"

#include <string.h>

static bool has_right_columns(jb_join_type type) {
    return type != JB_SEMI && type != JB_ANTI && type != JB_NOT_IN;
}

static bool check_conditions(const jb_query *query, jb_error *error) {
    if (!query->on.count && query->type != JB_CROSS)
        return JB_FAIL(error, "give a condition with --on, or ask for --type cross");
    if (query->on.count + query->where.count > JB_MAX_TERMS)
        return JB_FAIL(error, "--on and --where may have at most %d comparisons", JB_MAX_TERMS);
    for (size_t i = 0; i < query->where.count; i++)
        if (!has_right_columns(query->type) && jb_term_names(&query->where.terms[i], JB_RIGHT))
            return JB_FAIL(error, "--where may name only left columns in a semi or anti join");
    const jb_term *const key = &query->on.terms[0];
    if (query->type == JB_NOT_IN &&
        (query->on.count != 1 || key->op != JB_EQUAL || !jb_term_spans(key)))
        return JB_FAIL(error, "not_in takes one equality between the tables, and nothing else");
    return true;
}

static bool is_named(const jb_condition *condition, const jb_column *column, jb_side side,
                     bool as_key) {
    for (size_t i = 0; i < condition->count; i++)
        for (size_t j = 0; j < 2; j++) {
            const jb_term *const term = &condition->terms[i];
            if (term->operands[j].named == column && term->operands[j].side == side &&
                (!as_key || jb_term_is_key(term)))
                return true;
        }
    return false;
}

static bool is_taken(const jb_query *query, const char *name, bool renamed) {
    const jb_table *const right = query->tables[JB_RIGHT];
    for (size_t i = 0; i < query->column_count; i++)
        if (strcmp(query->columns[i].name, name) == 0)
            return true;
    for (size_t i = 0; renamed && i < right->column_count; i++)
        if (strcmp(right->columns[i].name, name) == 0)
            return true;
    return false;
}

static bool add_columns(jb_query *query, jb_side side, bool with_keys, jb_error *error) {
    const jb_table *const table = query->tables[side];
    for (size_t i = 0; i < table->column_count; i++) {
        const jb_column *const column = &table->columns[i];
        if ((!with_keys && is_named(&query->on, column, side, true)) ||
            (query->output == JB_OUTPUT_SUM && !jb_is_integer(column->kind)))
            continue;
        jb_output_column output = {.name = column->name};
        output.sources[side] = column;
        // Of many columns with one name, as a spreadsheet's unnamed ones, the rest are numbered.
        for (size_t tries = 0; side == JB_RIGHT && is_taken(query, output.name, tries); tries++)
            JB_TRY(output.name =
                       tries == 2
                           ? jb_format(&query->arena, error, "%s_right_%zu", column->name, i + 1)
                           : jb_format(&query->arena, error, "%s_right", output.name));
        query->columns[query->column_count++] = output;
    }
    return true;
}

static bool add_tables(jb_query *query, bool with_keys, jb_error *error) {
    return add_columns(query, JB_LEFT, with_keys, error) &&
           (!has_right_columns(query->type) || add_columns(query, JB_RIGHT, with_keys, error));
}

// USING gives each key once: the left one, the right one in a right join, either in a full join.
static void add_shared_keys(jb_query *query) {
    const jb_join_type type = query->type;
    for (size_t i = 0; i < query->on.count; i++) {
        const jb_column *const left = query->on.terms[i].operands[JB_LEFT].named;
        const jb_column *const right = query->on.terms[i].operands[JB_RIGHT].named;
        if (!is_taken(query, left->name, false))
            query->columns[query->column_count++] = (jb_output_column){
                left->name,
                {type == JB_RIGHT_OUTER ? NULL : left,
                 type == JB_RIGHT_OUTER || type == JB_FULL_OUTER ? right : NULL}};
    }
}

static bool choose_columns(jb_query *query, const jb_query_text *text, jb_error *error) {
    static const jb_column row_number = {.name = "row", .kind = JB_ROW_NUMBER};
    const size_t most = text->left->column_count + text->right->column_count + 2;
    JB_TRY(query->columns = jb_allocate(&query->arena, most * sizeof *query->columns, error));
    if (query->output == JB_OUTPUT_PAIRS) {
        query->columns[0] = (jb_output_column){"left_row", {&row_number, NULL}};
        query->columns[1] = (jb_output_column){"right_row", {NULL, &row_number}};
        query->column_count = has_right_columns(query->type) ? 2 : 1;
        return true;
    }
    const bool with_keys = text->with_keys && query->output == JB_OUTPUT_ROWS;
    const bool shares_keys = with_keys && text->on && jb_is_name_list(text->on);
    if (shares_keys)
        add_shared_keys(query);
    JB_TRY(add_tables(query, with_keys && !shares_keys, error));
    // Tables of nothing but keys would leave nothing to validate.
    return query->column_count || add_tables(query, true, error);
}

bool jb_query_init(jb_query *query, const jb_query_text *text, jb_error *error) {
    *query =
        (jb_query){.tables = {text->left, text->right}, .type = text->type, .output = text->output};
    const jb_scope scope = {{text->left, text->right}, &query->arena, error};
    if (text->where && jb_is_name_list(text->where))
        return JB_FAIL(error, "--where takes comparisons, such as 'l.a > 5'");
    return (!text->on || jb_parse_condition(&query->on, text->on, "--on", &scope)) &&
           (!text->where || jb_parse_condition(&query->where, text->where, "--where", &scope)) &&
           check_conditions(query, error) && choose_columns(query, text, error);
}

void jb_query_release(jb_query *query) {
    jb_arena_release(&query->arena);
}

size_t jb_query_input_bytes(const jb_query *query) {
    size_t bytes = 0;
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++) {
        const jb_table *const table = query->tables[side];
        for (size_t i = 0; i < table->column_count; i++) {
            const jb_column *const column = &table->columns[i];
            bool read = is_named(&query->on, column, side, false) ||
                        is_named(&query->where, column, side, false);
            for (size_t j = 0; j < query->column_count; j++)
                read |= query->columns[j].sources[side] == column;
            bytes += read ? jb_column_bytes(column, table->rows) : 0;
        }
    }
    return bytes;
}
