// How a column is stored in a NumPy file.
#pragma once

#include "table/number.h"
#include "table/result.h"

typedef struct {
    char letter; // NumPy's
    size_t item_size;
    bool has_nulls;
} jb_npy_layout;

// One that holds every value in that column of the rows.
jb_npy_layout jb_npy_layout_of(const jb_rows *rows, size_t column, jb_pool *pool);

// Stores `count` rows as items, with zeros for NULL.
void jb_npy_items(char *items, jb_npy_layout layout, const jb_column *column, size_t first,
                  size_t count);
