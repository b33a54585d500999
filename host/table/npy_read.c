#include "table/npy.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runtime/basics.h"
#include "table/load.h"

typedef struct {
    const char *path;
    char type[16]; // as NumPy spells it: byte order, letter, item size
    size_t item_size, rows;
    char *items;
} array;

static bool ends_with(const char *text, const char *suffix) {
    const size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

// The text after `'key':` in the header's dictionary.
static const char *entry(const char *header, const char *key) {
    const char *const found = strstr(header, key);
    const char *const colon = found ? strchr(found, ':') : NULL;
    return colon ? colon + 1 + strspn(colon + 1, " ") : "";
}

static bool parse_header(array *a, const char *header, jb_error *error) {
    if (sscanf(entry(header, "'descr'"), "'%15[^']'", a->type) != 1 || strlen(a->type) < 2)
        return JB_FAIL(error, "%s holds records or has a damaged header; save one column a file",
                       a->path);
    char *end = NULL, *type_end;
    a->item_size = strtoul(a->type + 2, &type_end, 10);
    const char *const shape = entry(header, "'shape'");
    if (*shape == '(')
        a->rows = strtoull(shape + 1, &end, 10);
    if (!end || end == shape + 1 || end[strspn(end, ", ")] != ')')
        return JB_FAIL(error, "%s is not a one-dimensional array", a->path);
    JB_TRY(jb_check_row_count(a->path, a->rows, error));
    const char letter = a->type[1];
    const size_t size = a->item_size;
    if (letter == 'S' && size > JB_MAX_TEXT)
        return JB_FAIL(error, "%s: a field is longer than %d bytes", a->path, JB_MAX_TEXT);
    // With items of no bytes, a bare header could claim any number of rows.
    const bool known = (letter == 'S' && size) || (letter == 'b' && size == 1) ||
                       (letter == 'f' && (size == 4 || size == 8)) ||
                       (strchr("iu", letter) && (size == 1 || size == 2 || size == 4 || size == 8));
    if (!known || *type_end || !strchr("<|", a->type[0]))
        return JB_FAIL(error,
                       "%s has the type %s; save it as little-endian integers, floats or "
                       "booleans, or as bytes (S)",
                       a->path, a->type);
    return true;
}

static bool load_array(array *a, jb_arena *arena, jb_pool *pool, jb_error *error) {
    size_t size;
    char *const file = jb_load_file(arena, a->path, pool, &size, error);
    JB_TRY(file);
    const size_t magic = strlen(JB_NPY_MAGIC);
    if (size < magic + 6 || memcmp(file, JB_NPY_MAGIC, magic) != 0)
        return JB_FAIL(error, "%s is not a NumPy file", a->path);
    // After the version come the header's length, in two bytes or from version 2 in four, and then
    // the header, padded so that the items are aligned.
    const size_t length_bytes = file[magic] == 1 ? 2 : 4, header = magic + 2 + length_bytes;
    uint32_t length = 0;
    memcpy(&length, file + magic + 2, length_bytes);
    if (length == 0 || header + length > size || (header + length) % sizeof(int64_t))
        return JB_FAIL(error, "%s has a damaged header", a->path);
    a->items = file + header + length;
    a->items[-1] = '\0';
    JB_TRY(parse_header(a, file + header, error));
    const size_t present = size - header - length;
    return present == a->rows * a->item_size ||
           JB_FAIL(error, "%s should hold %zu bytes of values, but has %zu", a->path,
                   a->rows * a->item_size, present);
}

static int64_t integer_item(const array *a, size_t row) {
    uint64_t bits = 0;
    memcpy(&bits, a->items + row * a->item_size, a->item_size);
    const size_t unused = 64 - 8 * a->item_size;
    return a->type[1] == 'i' ? (int64_t)(bits << unused) >> unused : (int64_t)bits;
}

static bool convert(jb_column *column, const array *a, jb_arena *arena, jb_error *error) {
    const char letter = a->type[1];
    const size_t size = a->item_size;
    column->kind = letter == 'S'                              ? JB_TEXT
                   : letter == 'f'                            ? JB_REAL
                   : size < 4 || (size == 4 && letter == 'i') ? JB_INT32
                                                              : JB_INT64;
    column->values = a->items;
    if ((letter == 'i' || letter == 'f') && size == jb_kind_width(column->kind))
        return true;
    if (letter == 'S')
        column->heap = a->items;
    else
        JB_TRY(column->npy_type = jb_format(arena, error, "%s", a->type));
    JB_TRY(column->values = jb_allocate(arena, a->rows * jb_kind_width(column->kind), error));
    for (size_t row = 0; row < a->rows; row++) {
        if (column->kind == JB_TEXT) {
            size_t length = size;
            while (length && !a->items[row * size + length - 1])
                length--;
            ((int64_t *)column->values)[row] = jb_text_reference(row * size, length);
        } else if (column->kind == JB_REAL) {
            ((double *)column->values)[row] = ((const float *)a->items)[row];
        } else if (column->kind == JB_INT32) {
            ((int32_t *)column->values)[row] = (int32_t)integer_item(a, row);
        } else if ((((int64_t *)column->values)[row] = integer_item(a, row)) < 0) {
            return JB_FAIL(error, "%s holds a value of 2^63 or more; save it with .view('int64')",
                           a->path);
        }
    }
    return true;
}

static bool read_valid(jb_column *column, jb_table *table, jb_pool *pool, jb_error *error) {
    array flags = {.path = jb_format(&table->arena, error, "%s/%s" JB_NPY_VALID_SUFFIX, table->name,
                                     column->name)};
    JB_TRY(flags.path);
    if (access(flags.path, F_OK) != 0)
        return true;
    JB_TRY(load_array(&flags, &table->arena, pool, error));
    if (flags.type[1] != 'b' || flags.rows != table->rows)
        return JB_FAIL(error, "%s must hold %zu booleans", flags.path, table->rows);
    column->valid = (uint8_t *)flags.items;
    for (size_t row = 0; row < flags.rows; row++)
        column->valid[row] = column->valid[row] != 0;
    if (!jb_has_nulls(column, table->rows))
        column->valid = NULL;
    return true;
}

static bool read_column(jb_table *table, const char *file, jb_pool *pool, jb_error *error) {
    jb_arena *const arena = &table->arena;
    if (ends_with(file, JB_NPY_VALID_SUFFIX)) {
        const int stem = (int)(strlen(file) - strlen(JB_NPY_VALID_SUFFIX));
        const char *const values =
            jb_format(arena, error, "%s/%.*s" JB_NPY_SUFFIX, table->name, stem, file);
        return values && (access(values, F_OK) == 0 ||
                          JB_FAIL(error, "%s/%s has no %s beside it", table->name, file, values));
    }
    jb_column *const column = &table->columns[table->column_count++];
    const int stem = (int)(strlen(file) - strlen(JB_NPY_SUFFIX));
    array values = {.path = jb_format(arena, error, "%s/%s", table->name, file)};
    JB_TRY(column->name = jb_format(arena, error, "%.*s", stem, file));
    JB_TRY(values.path && load_array(&values, arena, pool, error));
    if (table->column_count > 1 && values.rows != table->rows)
        return JB_FAIL(error, "%s has %zu rows, but %s" JB_NPY_SUFFIX " has %zu", values.path,
                       values.rows, table->columns[0].name, table->rows);
    table->rows = values.rows;
    return convert(column, &values, arena, error) && read_valid(column, table, pool, error);
}

// macOS leaves a "._" file beside each file that it copies to another file system.
static int is_column_file(const struct dirent *file) {
    return ends_with(file->d_name, JB_NPY_SUFFIX) && strncmp(file->d_name, "._", 2) != 0;
}

bool jb_npy_read(jb_table *table, const char *folder, jb_pool *pool, jb_error *error) {
    char marker[PATH_MAX];
    snprintf(marker, sizeof marker, "%s/" JB_NPY_UNFINISHED, folder);
    if (access(marker, F_OK) == 0)
        return JB_FAIL(error, "%s was not written to the end, and may lack columns", folder);
    struct dirent **files;
    const int count = scandir(folder, &files, is_column_file, versionsort);
    if (count < 0)
        return JB_FAIL(error, "cannot read %s: %s", folder, strerror(errno));
    table->name = folder;
    table->columns = jb_allocate_zeroed(&table->arena, (size_t)count * sizeof(jb_column), error);
    bool read = table->columns && (count || JB_FAIL(error, "%s holds no .npy files", folder));
    size_t columns = 0;
    for (int i = 0; i < count; i++)
        columns += !ends_with(files[i]->d_name, JB_NPY_VALID_SUFFIX);
    read = read && jb_check_column_count(folder, columns, error);
    for (int i = 0; i < count; i++) {
        read = read && read_column(table, files[i]->d_name, pool, error);
        free(files[i]);
    }
    free(files);
    return read;
}
