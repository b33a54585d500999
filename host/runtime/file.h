// Whole files in, and files out that appear under their names only when complete.
#pragma once

#include <limits.h>
#include <stdio.h>

#include "runtime/memory.h"

// The bytes of a file or pipe, with a NUL after them.
char *jb_read_file(jb_arena *arena, const char *path, size_t *size, jb_error *error);

// The text after the mark that some editors put first in a UTF-8 file.
const char *jb_skip_byte_order_mark(const char *text);

typedef struct {
    FILE *stream;
    const char *name;
    char target[PATH_MAX], partial[PATH_MAX + 32]; // `partial` is empty when writing in place
} jb_new_file;

// Opens a file for writing; with no path, standard output.
bool jb_new_file_open(jb_new_file *file, const char *path, jb_error *error);
// Puts the file in place if `keep` is true and every write succeeded, and removes it otherwise.
bool jb_new_file_close(jb_new_file *file, bool keep, jb_error *error);
// Puts the file in place, and goes on writing to the one that it replaces. False, with nothing
// changed, if a write has failed or the file system cannot exchange two names.
bool jb_new_file_exchange(jb_new_file *file);

// Makes a folder and its parents. The second refuses one that already holds files.
bool jb_make_folder(const char *path, jb_error *error);
bool jb_make_empty_folder(const char *path, jb_error *error);
bool jb_is_folder(const char *path);

// Whether there is a regular file with something in it. `path` may be NULL.
bool jb_holds_data(const char *path);
// Fails if there is, and names the flags that would allow it.
bool jb_refuse_existing(const char *path, const char *flags, jb_error *error);

// A file compiled into the program. Lists of them end with a NULL name.
typedef struct {
    const char *name, *text;
} jb_embedded_file;
