// A function that can fail returns false (or NULL) and leaves one line in the caller's jb_error.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

// Starts zeroed. Threads may share one: the first message stays.
typedef struct {
    atomic_bool failed;
    bool out_of_memory; // so that a smaller task may still succeed
    char message[1024];
    char detail[8192]; // further lines, such as a compiler's log; usually empty
} jb_error;

void jb_set_error(jb_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));
void jb_set_memory_error(jb_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
// Gives `error` the failure that `cause` holds.
void jb_pass_error(jb_error *error, const jb_error *cause);

// Sets the message and is false: `return JB_FAIL(error, "...")`.
#define JB_FAIL(...) (jb_set_error(__VA_ARGS__), false)

// Passes a failure up to the caller.
#define JB_TRY(succeeded)                                                                          \
    do {                                                                                           \
        if (!(succeeded))                                                                          \
            return false;                                                                          \
    } while (0)

static inline bool jb_failed(const jb_error *error) {
    return atomic_load_explicit(&error->failed, memory_order_relaxed);
}
