#include "cli/notes.h"

#include <string.h>

#include "bench/shards.h"
#include "bench/words.h"
#include "table/number.h"

enum {
    FIRST_ROWS = 1 << 14, // where keys that share anything nearly always show it
    SAMPLES = 3,
    QUOTED_VALUE = 40,
};

static void note(const char *text) {
    if (!text)
        return;
    fputs("joinbench: note: ", stderr);
    jb_print_plainly(stderr, text);
    fputc('\n', stderr);
}

// Counts the left rows that the key alone matches, among the first `most` of each table.
static bool shares_nothing(const jb_query *query, const jb_term *key, size_t most, jb_pool *pool) {
    jb_table tables[2];
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++)
        tables[side] = (jb_table){.rows = jb_min(query->tables[side]->rows, most),
                                  .column_count = query->tables[side]->column_count,
                                  .columns = query->tables[side]->columns};
    const jb_query semi = {.tables = {&tables[JB_LEFT], &tables[JB_RIGHT]},
                           .type = JB_SEMI,
                           .on = {1, {*key}},
                           .output = JB_OUTPUT_SUM};
    jb_error error = {0}; // the join itself will report a lack of memory
    jb_case usual;
    JB_TRY(jb_single_case(&usual, &(jb_grid){0}, "", &error));
    jb_execution e = {.query = &semi,
                      .request = jb_request_of(&usual),
                      .backend = {.pool = pool, .isa = jb_best_isa()}};
    const bool nothing = jb_execution_complete(&e, &error) && !e.result.rows;
    jb_execution_release(&e);
    return nothing;
}

// A column's first few different values.
static const char *sample(const jb_column *column, size_t rows, jb_arena *arena, jb_error *error) {
    const char *list = "";
    for (size_t row = 0, count = 0; row < rows && count < SAMPLES; row++) {
        if (jb_is_null(column, row))
            continue;
        char room[JB_NUMBER_TEXT], quoted[QUOTED_VALUE + 8];
        const jb_text value = jb_spell(column, row, room);
        snprintf(quoted, sizeof quoted, "'%.*s%s'", (int)jb_min(value.length, QUOTED_VALUE),
                 value.bytes, value.length > QUOTED_VALUE ? "..." : "");
        if (!strstr(list, quoted) &&
            !(list = jb_format(arena, error, "%s%s%s", list, count++ ? ", " : "", quoted)))
            return "";
        rows = jb_min(rows, row + FIRST_ROWS);
    }
    return *list ? list : "only NULLs";
}

typedef enum { ASCII, UTF_8, OTHER_ENCODING } encoding;

// Judges by the first byte beyond ASCII, which in UTF-8 starts a sequence.
static encoding encoding_of(const jb_column *column, size_t rows) {
    for (size_t row = 0; column->kind == JB_TEXT && row < jb_min(rows, FIRST_ROWS); row++) {
        const jb_text text = jb_text_at(column, row);
        const unsigned char *const bytes = (const unsigned char *)text.bytes;
        for (size_t i = 0; !jb_is_null(column, row) && i < text.length; i++)
            if (bytes[i] >= 0x80)
                return bytes[i] >= 0xc2 && i + 1 < text.length && bytes[i + 1] >> 6 == 2
                           ? UTF_8
                           : OTHER_ENCODING;
    }
    return ASCII;
}

static void note_key(const jb_query *query, const jb_term *key, jb_pool *pool, jb_arena *arena) {
    jb_error error = {0};
    const jb_table *const left = query->tables[JB_LEFT], *const right = query->tables[JB_RIGHT];
    const jb_column *const a = key->operands[JB_LEFT].named, *const b =
                                                                 key->operands[JB_RIGHT].named;
    const encoding encodings[] = {encoding_of(a, left->rows), encoding_of(b, right->rows)};
    if (encodings[JB_LEFT] && encodings[JB_RIGHT] && encodings[JB_LEFT] != encodings[JB_RIGHT])
        note(jb_format(arena, &error,
                       "%s in %s and %s in %s are in different encodings, so their accented "
                       "letters never match; save %s as UTF-8",
                       a->name, left->name, b->name, right->name,
                       encodings[JB_LEFT] == UTF_8 ? right->name : left->name));
    if (left->rows && right->rows && shares_nothing(query, key, FIRST_ROWS, pool) &&
        shares_nothing(query, key, SIZE_MAX, pool))
        note(jb_format(arena, &error,
                       "the keys share no value: %s in %s has %s, and %s in %s has %s", a->name,
                       left->name, sample(a, left->rows, arena, &error), b->name, right->name,
                       sample(b, right->rows, arena, &error)));
}

void jb_note_query(const jb_invocation *in, const jb_query *query) {
    jb_arena arena = {0};
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++) {
        const jb_table *const table = query->tables[side];
        if (table->csv.empty_rows)
            note(jb_format(&arena, &(jb_error){0},
                           "%s line %zu has nothing but delimiters, and is read as a row of NULLs "
                           "(such rows: %zu)",
                           table->name, jb_csv_line(table->csv.text, table->csv.first_empty),
                           table->csv.empty_rows));
    }
    for (size_t i = 0; i < query->on.count; i++)
        if (jb_term_is_key(&query->on.terms[i]))
            note_key(query, &query->on.terms[i], jb_pool_for_tables(in), &arena);
    jb_arena_release(&arena);
}

void jb_note_tables(const jb_invocation *in, const jb_table tables[2]) {
    const jb_query_text text = {.left = &tables[JB_LEFT],
                                .right = &tables[JB_RIGHT],
                                .type = JB_CROSS,
                                .on = in->options[JB_OPTION_ON]};
    jb_query query;
    if (jb_query_init(&query, &text, &(jb_error){0}))
        jb_note_query(in, &query);
    jb_query_release(&query);
}

bool jb_load_results(jb_saved_run *run, const char *path, jb_error *error) {
    JB_TRY(jb_saved_load(run, path, error));
    const json_t *const warnings =
        json_object_get(json_object_get(run->root, "context"), "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        if (jb_warns_of_absence(json_array_get(warnings, i)))
            note(jb_format(&run->arena, error, "%s has %s", path,
                           json_string_value(json_array_get(warnings, i))));
    return !jb_failed(error);
}
