// joinbench's C interface. It has two parts, and either can be used alone:
//
//   1. joining your own Arrow columns, for which you link with -ljoinbench;
//   2. writing a plug-in for `joinbench --plugin`, for which you link with nothing.
#ifndef JOINBENCH_H
#define JOINBENCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// ---- The structures that the Arrow C data and stream interfaces specify, under their guards

#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
    const char *format, *name, *metadata;
    int64_t flags, n_children;
    struct ArrowSchema **children, *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length, null_count, offset, n_buffers, n_children;
    const void **buffers;
    struct ArrowArray **children, *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};
#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *);
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};
#endif

#pragma GCC visibility push(default)

// ---- 1. Joining your own columns

// Keeps threads, devices and working memory from one join to the next. One thread may use a session
// at a time, and sessions may run side by side. A session does not survive fork().
typedef struct jb_session jb_session;

// NULL when memory has run out.
jb_session *jb_open(void);
void jb_close(jb_session *session);

// Joins two record batches: struct arrays of int32, int64, double, string, binary, date and
// timestamp columns. They are read during the call, and are neither changed, kept nor released.
//
// `options` is names and values in turn, and then NULL: {"on", "id", "type", "left", NULL}. The
// names are on, where and the axes of `joinbench join`, and take what those flags take. With
// "with-keys", "no" the key columns are left out of the result, as they are in `joinbench run`.
//
// On success `result` is a stream of record batches, which the caller must release. It and its
// batches may outlive the inputs, the session and each other. On failure it is marked as released.
bool jb_join(jb_session *session, const struct ArrowSchema *left_schema,
             const struct ArrowArray *left, const struct ArrowSchema *right_schema,
             const struct ArrowArray *right, const char *const *options,
             struct ArrowArrayStream *result);

// Why the session's last join failed, or "" if it did not. Valid until its next join.
const char *jb_last_error(const jb_session *session);

// Such as "0.1.0".
const char *jb_version(void);

// ---- 2. Plug-ins
//
// A plug-in finds the pairs of rows whose keys are equal. joinbench encodes any keys as integers
// beforehand, takes out the rows that can match nothing, and afterwards applies the rest of the
// condition and the join type, and makes the output. All of it is on the clock.

enum { JB_PLUGIN_ABI = 1 };

// What a plug-in is asked to run.
typedef struct {
    const char *type;   // inner, cross, left, right, full, semi, anti or not_in
    size_t equalities;  // between the tables
    size_t comparisons; // the other ones between the tables
    size_t build_rows, probe_rows;
} jb_plugin_query;

// One table. Its rows are numbered from 0, by their places here.
typedef struct {
    size_t rows;
    // One of these has a key for each row, unless the condition has no equality.
    const int64_t *keys;
    const int32_t *narrow_keys; // only for a plug-in that sets `takes_narrow_keys`
} jb_plugin_side;

// A pair of rows can match only if `build[b]  op  probe[p] + offset`, in exact arithmetic.
typedef struct {
    const char *op; // <, <=, >, >= or <>
    const int64_t *build, *probe;
    int64_t offset;
} jb_plugin_comparison;

typedef void jb_plugin_task(void *context, size_t begin, size_t end, size_t worker);

typedef struct jb_plugin_job jb_plugin_job;
struct jb_plugin_job {
    jb_plugin_side build, probe;
    size_t threads;
    bool one_match_is_enough; // any more pairs of the same probe row may be left out

    // Hands over any number of pairs, each of which must come once; a few hundred at a time is
    // fastest. `worker` is below `threads`, and no two threads may use the same one at once.
    void (*emit)(jb_plugin_job *job, size_t worker, const uint32_t *build_rows,
                 const uint32_t *probe_rows, size_t count);

    // Covers [0, count) with calls of `task` on ranges of `grain`, on the case's pinned threads,
    // and returns when all have. A task may call only `emit` and `allocate`.
    void (*parallel)(jb_plugin_job *job, size_t count, size_t grain, jb_plugin_task *task,
                     void *context);

    // Memory as the built-in strategies get it: warm, on huge pages, aligned to 64 bytes and not
    // zeroed. It is counted as working memory, and freed after the join. NULL when it has run out.
    void *(*allocate)(jb_plugin_job *job, size_t bytes);

    // Loads the condition's comparison of numbers with this index; false if there is none. Reals
    // come as integers in the same order. Pairs that fail a comparison may be emitted or left out.
    bool (*load_comparison)(jb_plugin_job *job, size_t index, jb_plugin_comparison *comparison);
};

typedef struct {
    int abi;          // JB_PLUGIN_ABI
    const char *name; // for --strategy: up to 15 lower-case letters, digits and hyphens

    // Returns NULL, or a message that ends the command.
    const char *(*join)(jb_plugin_job *job);

    // Optional. Returns NULL if it can run the query, and else a lasting text that says why not.
    const char *(*decline)(const jb_plugin_query *query);

    bool takes_narrow_keys; // 32-bit keys need not be widened for it
    bool needs_no_equality; // it also runs conditions with none, where all keys count as equal
} jb_plugin;

// A plug-in defines this.
extern const jb_plugin jb_this_plugin;

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif
#endif
