#include "runtime/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/basics.h"
#include "runtime/signals.h"

static char *read_stream(jb_arena *arena, FILE *stream, size_t *size, jb_error *error) {
    struct stat status;
    size_t capacity = fstat(fileno(stream), &status) == 0 ? (size_t)status.st_size + 1 : 0;
    char *bytes = NULL;
    *size = 0;
    for (capacity = jb_max(capacity, BUFSIZ);; capacity *= 2) {
        char *const grown = jb_allocate(arena, capacity, error);
        if (!grown)
            return NULL;
        bytes = bytes ? memcpy(grown, bytes, *size) : grown;
        *size += fread(bytes + *size, 1, capacity - *size, stream);
        if (*size < capacity) {
            bytes[*size] = '\0';
            return ferror(stream) ? NULL : bytes;
        }
    }
}

char *jb_read_file(jb_arena *arena, const char *path, size_t *size, jb_error *error) {
    FILE *const stream = fopen(path, "rb");
    char *const bytes = stream ? read_stream(arena, stream, size, error) : NULL;
    if (!bytes)
        jb_set_error(error, "cannot read %s: %s", path, strerror(errno));
    if (stream)
        fclose(stream);
    return bytes;
}

const char *jb_skip_byte_order_mark(const char *text) {
    return strncmp(text, "\xef\xbb\xbf", 3) == 0 ? text + 3 : text;
}

bool jb_new_file_open(jb_new_file *file, const char *path, jb_error *error) {
    *file = (jb_new_file){.stream = stdout, .name = path ? path : "standard output"};
    if (!path)
        return true;
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    // /dev/stdout and its like may lead to a file that the shell has opened for appending.
    if (!*path || (exists && !S_ISREG(status.st_mode)) || strncmp(path, "/dev/std", 8) == 0 ||
        strncmp(path, "/dev/fd/", 8) == 0) {
        file->stream = fopen(path, "ab");
    } else {
        if (!realpath(path, file->target))
            snprintf(file->target, sizeof file->target, "%s", path);
        snprintf(file->partial, sizeof file->partial, "%s.%d.partial", file->target, getpid());
        jb_remove_on_signal(file->partial);
        if (!(file->stream = fopen(file->partial, "wbx")))
            jb_spare_on_signal(file->partial);
        if (file->stream && exists)
            fchmod(fileno(file->stream), status.st_mode & ACCESSPERMS);
    }
    return file->stream || JB_FAIL(error, "cannot write %s: %s", path, strerror(errno));
}

bool jb_new_file_close(jb_new_file *file, bool keep, jb_error *error) {
    bool written = !ferror(file->stream);
    written &= (file->stream == stdout ? fflush(stdout) : fclose(file->stream)) == 0;
    file->stream = NULL;
    const bool placed =
        keep && written && (!file->partial[0] || rename(file->partial, file->target) == 0);
    if (keep && !placed)
        jb_set_error(error, "cannot write %s: %s", file->name, strerror(errno));
    if (file->partial[0] && !placed)
        unlink(file->partial);
    jb_spare_on_signal(file->partial);
    return placed;
}

bool jb_new_file_exchange(jb_new_file *file) {
    JB_TRY(fflush(file->stream) == 0 && !ferror(file->stream));
    FILE *const replaced = fopen(file->target, "r+b");
    JB_TRY(replaced);
    const bool exchanged =
        renameat2(AT_FDCWD, file->partial, AT_FDCWD, file->target, RENAME_EXCHANGE) == 0;
    fclose(exchanged ? file->stream : replaced);
    if (exchanged)
        file->stream = replaced;
    return exchanged;
}

bool jb_make_folder(const char *path, jb_error *error) {
    char parent[PATH_MAX];
    for (const char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        snprintf(parent, sizeof parent, "%.*s", (int)(end - path), path);
        if (mkdir(parent, ACCESSPERMS) != 0 && errno != EEXIST)
            return JB_FAIL(error, "cannot make the folder %s: %s", parent, strerror(errno));
    }
    return true;
}

bool jb_make_empty_folder(const char *path, jb_error *error) {
    JB_TRY(jb_make_folder(path, error));
    DIR *const folder = opendir(path);
    if (!folder)
        return JB_FAIL(error, "cannot write to the folder %s: %s", path, strerror(errno));
    size_t entries = 0;
    while (readdir(folder))
        entries++;
    closedir(folder);
    return entries <= 2 || JB_FAIL(error, "%s is not empty: remove it, or name a new folder", path);
}

bool jb_is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool jb_holds_data(const char *path) {
    struct stat status;
    return path && stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;
}

bool jb_refuse_existing(const char *path, const char *flags, jb_error *error) {
    return !jb_holds_data(path) ||
           JB_FAIL(error, "%s exists; name another file, or add %s", path, flags);
}
