// Tables of columns. Every value is 4 or 8 bytes, so joins move all kinds alike: a text is an
// 8-byte reference into its column's heap, which results share with their inputs.
#pragma once

#include <stdint.h>

#include "kernels/common/text.h"
#include "runtime/memory.h"

// Row numbers are 32-bit words.
#define JB_MAX_ROWS ((size_t)INT32_MAX)

// Of a table in a file: as many as a spreadsheet has.
enum { JB_MAX_COLUMNS = 1 << 14 };

typedef enum {
    JB_INT32,
    JB_INT64,
    JB_REAL,
    JB_TEXT,
    JB_ROW_NUMBER, // stores nothing: each row's value is its number
} jb_kind;

typedef struct {
    const char *name;
    jb_kind kind;
    void *values;         // in a result, NULL when every row is NULL
    uint8_t *valid;       // 0 for a NULL row, else 1; or no array when there is none
    const char *heap;     // the bytes of the texts
    const char *npy_type; // what it was read as, when that is not its kind's own type
    bool untyped;         // text from a CSV file, which a condition may read as numbers
    bool from_semicolons; // and from one whose locale may write a thousand as 1.000
} jb_column;

// Starts zeroed.
typedef struct {
    const char *name;
    size_t rows, column_count;
    jb_column *columns;
    // Set for a table known only by its size. Any name is then a column of integers with no values.
    const double *stated_bytes;
    jb_arena arena;
    struct {
        const char *text, *rows; // the file, and what follows its header if it has one
        const char *first_empty; // of the rows that are nothing but delimiters
        size_t empty_rows;
        jb_arena values;
    } csv; // for a table read from such a file
} jb_table;

static inline void jb_table_release(jb_table *table) {
    jb_arena_release(&table->arena);
    jb_arena_release(&table->csv.values);
}

static inline size_t jb_kind_width(jb_kind kind) {
    return kind == JB_INT32 || kind == JB_ROW_NUMBER ? 4 : 8;
}

static inline bool jb_is_integer(jb_kind kind) {
    return kind != JB_REAL && kind != JB_TEXT;
}

static inline bool jb_is_null(const jb_column *column, size_t row) {
    return (!column->values && column->kind != JB_ROW_NUMBER) ||
           (column->valid && !column->valid[row]);
}

// An integer's value; for the other kinds, the stored bits.
static inline int64_t jb_integer_at(const jb_column *column, size_t row) {
    return column->kind == JB_ROW_NUMBER ? (int64_t)row
           : column->kind == JB_INT32    ? ((const int32_t *)column->values)[row]
                                         : ((const int64_t *)column->values)[row];
}

static inline double jb_real_at(const jb_column *column, size_t row) {
    return column->kind == JB_REAL ? ((const double *)column->values)[row]
                                   : (double)jb_integer_at(column, row);
}

typedef struct {
    const char *bytes; // not terminated
    size_t length;
} jb_text;

static inline jb_text jb_text_of(const jb_column *column, int64_t reference) {
    return (jb_text){column->heap + jb_text_offset(reference), jb_text_length(reference)};
}

static inline jb_text jb_text_at(const jb_column *column, size_t row) {
    return jb_text_of(column, jb_integer_at(column, row));
}

// Refuse a file that is past the limits.
bool jb_check_row_count(const char *path, size_t rows, jb_error *error);
bool jb_check_column_count(const char *path, size_t columns, jb_error *error);

bool jb_has_nulls(const jb_column *column, size_t rows);
bool jb_all_null(const jb_column *column, size_t rows);

// The bytes of a column's values and NULL flags, without its heap.
size_t jb_column_bytes(const jb_column *column, size_t rows);

// Whether a user who wrote `asked` means the column `name`, allowing for case and outer spaces.
bool jb_same_name(const char *name, const char *asked);
