#include "runtime/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void set(jb_error *error, bool out_of_memory, const char *format, va_list arguments) {
    if (atomic_exchange(&error->failed, true))
        return;
    error->out_of_memory = out_of_memory;
    vsnprintf(error->message, sizeof error->message, format, arguments);
}

void jb_set_error(jb_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    set(error, false, format, arguments);
    va_end(arguments);
}

void jb_set_memory_error(jb_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    set(error, true, format, arguments);
    va_end(arguments);
}

void jb_pass_error(jb_error *error, const jb_error *cause) {
    if (atomic_exchange(&error->failed, true))
        return;
    error->out_of_memory = cause->out_of_memory;
    memcpy(error->message, cause->message, sizeof error->message);
    memcpy(error->detail, cause->detail, sizeof error->detail);
}
