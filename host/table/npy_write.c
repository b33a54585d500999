// Threads claim a range of rows, and write it at its place in each column's file. The files are
// made in the folder UNFINISHED, and leave it when all are complete. Each is opened for every
// write, since a table may have more columns than a process may have open files.
#include "table/npy.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/basics.h"
#include "runtime/file.h"
#include "table/npy_layout.h"

enum { HEADER_BYTES = 128, BUFFER_BYTES = 1 << 17 };

typedef struct {
    const char *name; // of the file; NULL for flags that cannot be needed
    jb_npy_layout layout;
    atomic_bool needed;
} array;

typedef struct {
    const char *path;
    int folder, unfinished;
    size_t array_count;
    array *arrays; // each column's values, then its flags
    atomic_size_t rows;
    bool keeps_order; // there is one chunk, whose rows keep their places
    jb_arena arena;
} npy_folder;

static bool fail(const npy_folder *f, const char *name, jb_error *error) {
    return JB_FAIL(error, "cannot write %s/%s: %s", f->path, name, strerror(errno));
}

static bool write_at(const npy_folder *f, const array *a, const void *bytes, size_t size,
                     size_t offset, jb_error *error) {
    const int file = openat(f->unfinished, a->name, O_WRONLY | O_CLOEXEC);
    ssize_t count = file;
    for (size_t done = 0; count >= 0 && done < size; done += (size_t)count)
        count = pwrite(file, (const char *)bytes + done, size - done, (off_t)(offset + done));
    if (count < 0)
        fail(f, a->name, error);
    return (file < 0 || close(file) == 0 || fail(f, a->name, error)) && count >= 0;
}

static bool write_values(const npy_folder *f, const array *a, const jb_column *column, size_t begin,
                         size_t end, size_t place, jb_error *error) {
    const size_t size = a->layout.item_size;
    if (a->layout.letter != 'S' && column->kind != JB_TEXT && size == jb_kind_width(column->kind))
        return write_at(f, a, (const char *)column->values + begin * size, (end - begin) * size,
                        HEADER_BYTES + place * size, error);
    char items[BUFFER_BYTES];
    const size_t step = jb_max(sizeof items / size, 1);
    for (size_t first = begin; first < end; first += step, place += step) {
        const size_t count = jb_min(step, end - first);
        jb_text bytes = {items, count * size};
        if (size <= sizeof items)
            jb_npy_items(items, a->layout, column, first, count);
        else // what is not written reads as zeros
            bytes =
                jb_is_null(column, first) ? (jb_text){items, 0} : jb_spell(column, first, items);
        JB_TRY(write_at(f, a, bytes.bytes, bytes.length, HEADER_BYTES + place * size, error));
    }
    return true;
}

static bool write_flags(const npy_folder *f, array *a, const jb_column *column, size_t begin,
                        size_t end, size_t place, jb_error *error) {
    if (column->valid) {
        if (memchr(column->valid + begin, 0, end - begin))
            a->needed = true;
        return write_at(f, a, column->valid + begin, end - begin, HEADER_BYTES + place, error);
    }
    char ones[JB_WRITTEN_ROWS];
    memset(ones, 1, end - begin);
    return write_at(f, a, ones, end - begin, HEADER_BYTES + place, error);
}

static void write_rows(const jb_writer *writer, const jb_chunk *chunk, size_t begin, size_t end,
                       jb_error *error) {
    npy_folder *const f = writer->target;
    const size_t claimed = atomic_fetch_add(&f->rows, end - begin);
    const size_t place = f->keeps_order ? begin : claimed;
    for (size_t i = 0; i < writer->column_count && !jb_failed(error); i++) {
        const jb_column *const column = &chunk->columns[i];
        array *const values = &f->arrays[2 * i], *const flags = values + 1;
        if (!column->values) // zeros serve for both
            flags->needed = true;
        else if (write_values(f, values, column, begin, end, place, error) && flags->name)
            write_flags(f, flags, column, begin, end, place, error);
    }
}

static bool check_names(const jb_rows *rows, jb_error *error) {
    for (size_t i = 0; i < rows->column_count; i++) {
        const char *const name = rows->schema[i].name, *const dot = strrchr(name, '.');
        if (strchr(name, '/') || strncmp(name, "._", 2) == 0 || (dot && strcmp(dot, ".valid") == 0))
            return JB_FAIL(error, "the column '%s' cannot name a .npy file; write CSV instead",
                           name);
    }
    return true;
}

static bool create_array(npy_folder *f, array *a, const char *column, const char *suffix,
                         jb_error *error) {
    const char *const name = jb_format(&f->arena, error, "%s%s", column, suffix);
    JB_TRY(name);
    const int file = openat(f->unfinished, name, O_WRONLY | O_CREAT | O_EXCL, DEFFILEMODE);
    if (file < 0)
        return errno == EEXIST
                   ? JB_FAIL(error, "two columns are named '%s'; write CSV instead", column)
                   : fail(f, name, error);
    close(file);
    a->name = name;
    return true;
}

bool jb_npy_start(jb_writer *writer, const char *folder, const jb_rows *sources, bool padded,
                  jb_error *error) {
    JB_TRY(check_names(sources, error) && jb_make_empty_folder(folder, error));
    jb_arena arena = {0};
    npy_folder *const f = writer->target = jb_allocate(&arena, sizeof *f, error);
    JB_TRY(f);
    *f = (npy_folder){.path = folder, .unfinished = -1, .arena = arena};
    writer->write = write_rows;
    writer->column_count = sources->column_count;
    if ((f->folder = open(folder, O_PATH | O_CLOEXEC)) < 0 ||
        mkdirat(f->folder, JB_NPY_UNFINISHED, ACCESSPERMS) != 0 ||
        (f->unfinished = openat(f->folder, JB_NPY_UNFINISHED, O_PATH | O_CLOEXEC)) < 0)
        return fail(f, JB_NPY_UNFINISHED, error);
    JB_TRY(f->arrays =
               jb_allocate_zeroed(&f->arena, 2 * sources->column_count * sizeof(array), error));
    f->array_count = 2 * sources->column_count;
    for (size_t i = 0; i < sources->column_count; i++) {
        array *const values = &f->arrays[2 * i], *const flags = values + 1;
        const char *const name = sources->schema[i].name;
        values->layout = jb_npy_layout_of(sources, i, writer->pool);
        values->needed = true;
        flags->layout = (jb_npy_layout){.letter = 'b', .item_size = 1};
        JB_TRY(create_array(f, values, name, JB_NPY_SUFFIX, error));
        if (padded || values->layout.has_nulls)
            JB_TRY(create_array(f, flags, name, JB_NPY_VALID_SUFFIX, error));
    }
    return true;
}

// Gives the file its header and its full length.
static bool complete_array(const npy_folder *f, const array *a, jb_error *error) {
    enum { DICTIONARY_BYTES = HEADER_BYTES - 10 };
    const size_t size = a->layout.item_size, rows = f->rows;
    char dictionary[DICTIONARY_BYTES], header[HEADER_BYTES + 1], path[PATH_MAX];
    snprintf(dictionary, sizeof dictionary,
             "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (%zu,), }",
             a->layout.letter == 'S' || size == 1 ? '|' : '<', a->layout.letter, size, rows);
    snprintf(header, sizeof header, "%s%c%c%c%c%-*s\n", JB_NPY_MAGIC, 1, 0, DICTIONARY_BYTES, 0,
             DICTIONARY_BYTES - 1, dictionary);
    snprintf(path, sizeof path, "%s/" JB_NPY_UNFINISHED "/%s", f->path, a->name);
    return write_at(f, a, header, HEADER_BYTES, 0, error) &&
           (truncate(path, (off_t)(HEADER_BYTES + rows * size)) == 0 || fail(f, a->name, error));
}

bool jb_npy_finish(jb_writer *writer, bool keep, jb_error *error) {
    npy_folder *const f = writer->target;
    JB_TRY(f);
    for (size_t i = 0; keep && i < f->array_count; i++)
        keep = !f->arrays[i].needed || complete_array(f, &f->arrays[i], error);
    bool whole = true; // all the columns have left UNFINISHED, or none
    for (size_t i = 0; i < f->array_count; i++) {
        const array *const a = &f->arrays[i];
        if (keep && a->needed)
            keep = whole = renameat(f->unfinished, a->name, f->folder, a->name) == 0 ||
                           fail(f, a->name, error);
        else if (a->name)
            unlinkat(f->unfinished, a->name, 0);
    }
    if (whole && f->unfinished >= 0 && unlinkat(f->folder, JB_NPY_UNFINISHED, AT_REMOVEDIR) != 0)
        keep = fail(f, JB_NPY_UNFINISHED, error);
    close(f->unfinished);
    close(f->folder);
    jb_arena arena = f->arena;
    jb_arena_release(&arena);
    return keep;
}

bool jb_npy_write(const char *folder, jb_table *table, jb_pool *pool, jb_error *error) {
    jb_rows rows;
    JB_TRY(jb_rows_of_table(&rows, table, error));
    jb_writer writer = {.pool = pool};
    const bool started = jb_npy_start(&writer, folder, &rows, false, error);
    if (started)
        ((npy_folder *)writer.target)->keeps_order = true;
    return jb_npy_finish(&writer, started && jb_write_chunks(&writer, rows.chunks, error), error);
}
