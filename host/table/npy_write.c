#include "table/npy.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runtime/basics.h"
#include "runtime/file.h"
#include "table/number.h"

// How one column is stored.
typedef struct {
    char letter; // NumPy's
    size_t item_size, rows;
    bool has_nulls;
} layout;

static layout own_layout(const jb_column *column) {
    if (column->npy_type)
        return (layout){.letter = column->npy_type[1],
                        .item_size = strtoul(column->npy_type + 2, NULL, 10)};
    return (layout){.letter = (char)(column->kind == JB_TEXT   ? 'S'
                                     : column->kind == JB_REAL ? 'f'
                                                               : 'i'),
                    .item_size = jb_kind_width(column->kind)};
}

// Whether a CSV column's text is a real, written just as it would be written back.
static bool read_plain_real(jb_text text, double *real) {
    int64_t integer;
    char room[JB_NUMBER_TEXT];
    JB_TRY(jb_read_number(text, &integer, real) != JB_TEXT);
    const jb_text spelled = jb_spell(&(jb_column){.kind = JB_REAL, .values = real}, 0, room);
    return spelled.length == text.length && memcmp(spelled.bytes, text.bytes, text.length) == 0;
}

// The key of a full join has rows from both tables, whose types may differ. Integers then widen;
// any other mixture becomes text, which loses nothing.
static layout choose_layout(const jb_rows *rows, size_t index) {
    layout chosen = own_layout(&rows->schema[index]);
    for (const jb_chunk *chunk = rows->chunks; chunk; chunk = chunk->next) {
        const jb_column *const column = &chunk->columns[index];
        const layout own = own_layout(column);
        if (own.letter != chosen.letter || own.item_size != chosen.item_size) {
            const bool integers = jb_is_integer(column->kind) && strchr("iub", chosen.letter);
            const bool reals = own.letter == 'f' && chosen.letter == 'f';
            chosen.letter = (char)(integers ? 'i' : reals ? 'f' : 'S');
            chosen.item_size = 8;
        }
        chosen.rows += chunk->rows;
        chosen.has_nulls |= chunk->rows && (!column->values || jb_has_nulls(column, chunk->rows));
    }
    if (chosen.letter != 'S')
        return chosen;
    bool reals = rows->schema[index].untyped && chosen.rows;
    size_t longest = 1;
    for (const jb_chunk *chunk = rows->chunks; chunk; chunk = chunk->next)
        for (size_t row = 0; row < chunk->rows; row++) {
            char room[JB_NUMBER_TEXT];
            if (jb_is_null(&chunk->columns[index], row))
                continue;
            const jb_text text = jb_spell(&chunk->columns[index], row, room);
            longest = jb_max(longest, text.length);
            reals = reals && chunk->columns[index].untyped && read_plain_real(text, &(double){0});
        }
    return (layout){reals ? 'f' : 'S', reals ? sizeof(double) : longest, chosen.rows,
                    chosen.has_nulls};
}

static void write_header(FILE *stream, layout stored) {
    enum { HEADER_BYTES = 128, DICTIONARY_BYTES = HEADER_BYTES - 10 };
    char dictionary[DICTIONARY_BYTES];
    snprintf(dictionary, sizeof dictionary,
             "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (%zu,), }",
             stored.letter == 'S' || stored.item_size == 1 ? '|' : '<', stored.letter,
             stored.item_size, stored.rows);
    fprintf(stream, "%s%c%c%c%c%-*s\n", JB_NPY_MAGIC, 1, 0, DICTIONARY_BYTES, 0,
            DICTIONARY_BYTES - 1, dictionary);
}

static void write_item(FILE *stream, const jb_column *column, size_t row, layout stored) {
    union {
        int64_t integer;
        double real;
        float single;
        char room[JB_NUMBER_TEXT];
    } item;
    jb_text bytes = {item.room, stored.item_size};
    if (jb_is_null(column, row))
        bytes.length = 0;
    else if (stored.letter == 'S')
        bytes = jb_spell(column, row, item.room);
    else if (stored.letter != 'f')
        item.integer = jb_integer_at(column, row); // its low bytes come first
    else if (column->kind == JB_TEXT)
        read_plain_real(jb_text_at(column, row), &item.real);
    else if (stored.item_size == sizeof(float))
        item.single = (float)jb_real_at(column, row);
    else
        item.real = jb_real_at(column, row);
    fwrite_unlocked(bytes.bytes, 1, bytes.length, stream);
    for (size_t i = bytes.length; i < stored.item_size; i++)
        putc_unlocked(0, stream);
}

static void write_values(FILE *stream, const jb_column *column, size_t rows, layout stored) {
    if (column->values && stored.letter != 'S' && column->kind != JB_TEXT &&
        stored.item_size == jb_kind_width(column->kind))
        fwrite(column->values, stored.item_size, rows, stream);
    else
        for (size_t row = 0; row < rows; row++)
            write_item(stream, column, row, stored);
}

static void write_flags(FILE *stream, const jb_column *column, size_t rows, layout stored) {
    (void)stored;
    for (size_t row = 0; row < rows; row++)
        putc_unlocked(!jb_is_null(column, row), stream);
}

static bool write_array(const char *folder, const jb_rows *rows, size_t index, layout stored,
                        bool flags, jb_error *error) {
    char path[PATH_MAX];
    jb_new_file file;
    snprintf(path, sizeof path, "%s/%s%s", folder, rows->schema[index].name,
             flags ? JB_NPY_VALID_SUFFIX : JB_NPY_SUFFIX);
    JB_TRY(jb_new_file_open(&file, path, error));
    write_header(file.stream, flags ? (layout){'b', 1, stored.rows, false} : stored);
    for (const jb_chunk *chunk = rows->chunks; chunk; chunk = chunk->next)
        (flags ? write_flags : write_values)(file.stream, &chunk->columns[index], chunk->rows,
                                             stored);
    return jb_new_file_close(&file, true, error);
}

static bool check_names(const jb_rows *rows, jb_error *error) {
    for (size_t i = 0; i < rows->column_count; i++) {
        const char *const name = rows->schema[i].name, *const dot = strrchr(name, '.');
        if (strchr(name, '/') || strncmp(name, "._", 2) == 0 || (dot && strcmp(dot, ".valid") == 0))
            return JB_FAIL(error, "the column '%s' cannot name a .npy file; write CSV instead",
                           name);
        for (size_t j = 0; j < i; j++)
            if (strcmp(rows->schema[j].name, name) == 0)
                return JB_FAIL(error, "two columns are named '%s'; write CSV instead", name);
    }
    return true;
}

bool jb_npy_write(const char *folder, const jb_rows *rows, jb_error *error) {
    JB_TRY(check_names(rows, error) && jb_make_empty_folder(folder, error));
    char marker[PATH_MAX];
    jb_new_file file;
    snprintf(marker, sizeof marker, "%s/" JB_NPY_UNFINISHED, folder);
    JB_TRY(jb_new_file_open(&file, marker, error) && jb_new_file_close(&file, true, error));
    for (size_t i = 0; i < rows->column_count; i++) {
        const layout stored = choose_layout(rows, i);
        JB_TRY(!stored.has_nulls || write_array(folder, rows, i, stored, true, error));
        JB_TRY(write_array(folder, rows, i, stored, false, error));
    }
    return unlink(marker) == 0 || JB_FAIL(error, "cannot remove %s", marker);
}
