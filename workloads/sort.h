// Sorting the generator's codes.
#pragma once

#include <stdint.h>

#include "runtime/pool.h"

// Sorts codes of `bits` bits from `codes` into `sorted`, and spoils `codes`.
bool jb_sort_codes(uint64_t *sorted, uint64_t *codes, size_t count, int bits, jb_pool *pool,
                   jb_error *error);
