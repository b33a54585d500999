// The reference join: SQL's definition, as a loop over left rows and right rows.
#pragma once

#include "check/view.h"
#include "runtime/pool.h"

// Shows every output row to `visit`. With `indexed`, the inner loop skips rows that cannot match.
bool jb_reference_join(const jb_query *query, bool indexed, jb_pool *pool, jb_view_fn *visit,
                       void *context, jb_error *error);
