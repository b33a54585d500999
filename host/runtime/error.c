#include "runtime/error.h"

#include <stdarg.h>
#include <stdio.h>

void jb_set_error(jb_error *error, const char *format, ...) {
    if (atomic_exchange(&error->failed, true))
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}
