// A batch of output rows, seen alike whether the reference or a join produced them.
#pragma once

#include <string.h>

#include "table/result.h"

enum { JB_VIEW_ROWS = 512 };

typedef struct {
    const jb_query *query;
    size_t count;
    const uint32_t *rows[2]; // from the reference: input rows, or NULL for a padded side
    const jb_chunk *chunk;   // from a join: its rows from `first` on
    size_t first;
} jb_view;

// Where one output column's values are: at `rows` of `column`, or with no list from `first` on.
typedef struct {
    const jb_column *column;
    const uint32_t *rows;
    size_t first;
} jb_cells;

static inline jb_cells jb_cells_of(const jb_view *view, size_t index) {
    static const jb_column padding = {.kind = JB_INT32};
    if (view->chunk)
        return (jb_cells){&view->chunk->columns[index], NULL, view->first};
    const jb_output_column *const output = &view->query->columns[index];
    const jb_side side = jb_source_side(output, view->rows[JB_LEFT], view->rows[JB_RIGHT]);
    return side == JB_CONSTANT ? (jb_cells){&padding, NULL, 0}
                               : (jb_cells){output->sources[side], view->rows[side], 0};
}

static inline size_t jb_cell_row(jb_cells cells, size_t i) {
    return cells.rows ? cells.rows[i] : cells.first + i;
}

// Brings these rows of a column into the cache, in loops whose misses overlap. It reads them, since
// most of such a burst of prefetches is dropped.
static inline void jb_fetch_rows(const jb_column *column, const uint32_t *rows, size_t count) {
    const volatile char *const values = column->values;
    const volatile uint8_t *const valid = column->valid;
    const size_t width = jb_kind_width(column->kind);
    for (size_t i = 0; values && i < count; i++)
        (void)values[rows[i] * width];
    for (size_t i = 0; valid && i < count; i++)
        (void)valid[rows[i]];
    for (size_t i = 0; column->kind == JB_TEXT && i < count; i++)
        if (!jb_is_null(column, rows[i]) && jb_text_at(column, rows[i]).length)
            (void)*(const volatile char *)jb_text_at(column, rows[i]).bytes;
}

// Called from many threads at once. Returns false to stop the visit early.
typedef bool jb_view_fn(void *context, const jb_view *view, size_t worker);

// A bijective mixing of 64 bits, which the joins do not use.
static inline uint64_t jb_check_mix(uint64_t bits) {
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

static inline uint64_t jb_check_text_hash(jb_text text) {
    uint64_t hash = jb_check_mix(text.length + 1), word;
    for (; text.length >= sizeof word; text.bytes += sizeof word, text.length -= sizeof word) {
        memcpy(&word, text.bytes, sizeof word);
        hash = jb_check_mix(hash + word);
    }
    for (word = 0; text.length;)
        word = word << 8 | (unsigned char)text.bytes[--text.length];
    return hash + word;
}
