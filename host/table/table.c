#include "table/table.h"

#include <string.h>
#include <strings.h>

#include "table/number.h"

bool jb_check_row_count(const char *path, size_t rows, jb_error *error) {
    return rows <= JB_MAX_ROWS ||
           JB_FAIL(error, "%s has more than %zu rows; split it, and join the parts", path,
                   JB_MAX_ROWS);
}

bool jb_check_column_count(const char *path, size_t columns, jb_error *error) {
    return columns <= JB_MAX_COLUMNS ||
           JB_FAIL(error, "%s has %zu columns, and the most is %d; keep only those that you need",
                   path, columns, JB_MAX_COLUMNS);
}

bool jb_has_nulls(const jb_column *column, size_t rows) {
    return column->valid && memchr(column->valid, 0, rows);
}

bool jb_all_null(const jb_column *column, size_t rows) {
    return rows == 0 || (column->valid && !memchr(column->valid, 1, rows));
}

size_t jb_column_bytes(const jb_column *column, size_t rows) {
    return column->values ? rows * (jb_kind_width(column->kind) + (column->valid != NULL)) : 0;
}

bool jb_same_name(const char *name, const char *asked) {
    const jb_text a = jb_trim((jb_text){name, strlen(name)});
    const jb_text b = jb_trim((jb_text){asked, strlen(asked)});
    return a.length == b.length && strncasecmp(a.bytes, b.bytes, a.length) == 0;
}
