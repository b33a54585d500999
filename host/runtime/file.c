#include "runtime/file.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/basics.h"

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
        file->stream = fopen(file->partial, "wbx");
        if (file->stream && exists)
            fchmod(fileno(file->stream), status.st_mode & ACCESSPERMS);
    }
    return file->stream || JB_FAIL(error, "cannot write %s: %s", path, strerror(errno));
}

bool jb_new_file_close(jb_new_file *file, bool keep, jb_error *error) {
    bool written = !ferror(file->stream);
    written &= (file->stream == stdout ? fflush(stdout) : fclose(file->stream)) == 0;
    if (keep && written && (!file->partial[0] || rename(file->partial, file->target) == 0))
        return true;
    if (keep)
        jb_set_error(error, "cannot write %s: %s", file->name, strerror(errno));
    if (file->partial[0])
        unlink(file->partial);
    return false;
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
