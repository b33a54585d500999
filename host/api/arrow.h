// Between Arrow's C data interface and our tables and results.
#pragma once

#include "joinbench.h"
#include "runtime/pool.h"
#include "table/result.h"

// A table whose numbers and text bytes are still in the caller's buffers. Starts zeroed.
typedef struct {
    jb_table table;
    const struct ArrowSchema *schema;
} jb_arrow_table;

// import.c. `name` is how messages refer to the table. Release the table whatever this returns.
bool jb_import_table(jb_arrow_table *imported, const char *name, const struct ArrowSchema *schema,
                     const struct ArrowArray *batch, jb_pool *pool, jb_error *error);

// Refuses comparisons whose stored numbers would mislead, such as of seconds with microseconds.
bool jb_check_arrow_terms(const jb_condition *condition, const jb_arrow_table tables[2],
                          jb_error *error);

static inline const struct ArrowSchema *jb_field_of(const jb_arrow_table *imported,
                                                    const jb_column *column) {
    return imported->schema->children[column - imported->table.columns];
}

// Whether a text format has offsets of 64 bits.
static inline bool jb_is_large_text(const char *format) {
    return *format == 'U' || *format == 'Z';
}

// export.c: the stream takes the result's memory, and needs nothing else afterwards.
bool jb_export_result(struct ArrowArrayStream *stream, jb_result *result, const jb_query *query,
                      const jb_arrow_table tables[2], jb_pool *pool, jb_error *error);
