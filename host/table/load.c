#include "table/load.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/file.h"

// Two huge pages, so that threads seldom wait for each other's page faults.
enum { PIECE_BYTES = 4 << 20 };

typedef struct {
    const char *path;
    int file;
    char *bytes;
    jb_error *error;
} loading;

static void read_piece(void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const loading *const l = context;
    for (ssize_t count; begin < end && !jb_failed(l->error); begin += (size_t)count)
        if ((count = pread(l->file, l->bytes + begin, end - begin, (off_t)begin)) <= 0)
            jb_set_error(l->error, "cannot read %s: %s", l->path,
                         count ? strerror(errno) : "it has become shorter");
}

static char *allocate_padded(jb_arena *arena, size_t size, jb_error *error) {
    char *const bytes = jb_allocate(arena, size + JB_FILE_PADDING, error);
    if (bytes)
        memset(bytes + size, 0, JB_FILE_PADDING);
    return bytes;
}

static char *load_stream(jb_arena *arena, const char *path, size_t *size, jb_error *error) {
    jb_arena growing = {0};
    const char *const read = jb_read_file(&growing, path, size, error);
    char *const bytes = read ? allocate_padded(arena, *size, error) : NULL;
    if (bytes)
        memcpy(bytes, read, *size);
    jb_arena_release(&growing);
    return bytes;
}

char *jb_load_file(jb_arena *arena, const char *path, jb_pool *pool, size_t *size,
                   jb_error *error) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size)
        return load_stream(arena, path, size, error);
    *size = (size_t)status.st_size;
    loading l = {.path = path, .file = open(path, O_RDONLY | O_CLOEXEC), .error = error};
    if (l.file < 0) {
        jb_set_error(error, "cannot read %s: %s", path, strerror(errno));
        return NULL;
    }
    if ((l.bytes = allocate_padded(arena, *size, error)))
        jb_parallel(pool, *size, PIECE_BYTES, read_piece, &l);
    close(l.file);
    return jb_failed(error) ? NULL : l.bytes;
}
