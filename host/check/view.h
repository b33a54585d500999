// A batch of output rows, seen alike whether the reference or a join produced them.
#pragma once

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

// Called from many threads at once. Returns false to stop the visit early.
typedef bool jb_view_fn(void *context, const jb_view *view, size_t worker);

// A bijective mixing of 64 bits, which the joins do not use.
static inline uint64_t jb_check_mix(uint64_t bits) {
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

static inline uint64_t jb_check_text_hash(jb_text text) {
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < text.length; i++)
        hash = (hash ^ (unsigned char)text.bytes[i]) * UINT64_C(0x100000001b3);
    return hash;
}
