#include "plan/passage.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "runtime/basics.h"

void jb_say(jb_passage *passage, const char *format, ...) {
    const size_t used = strlen(passage->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(passage->text + used, sizeof passage->text - used, format, arguments);
    va_end(arguments);
}

jb_size_text jb_spell_size(double bytes) {
    static const char *const units[] = {"B", "KB", "MB", "GB", "TB", "PB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < JB_COUNT(units); unit++)
        bytes /= 1024;
    jb_size_text s;
    snprintf(s.text, sizeof s.text, "%.4g %s", bytes, units[unit]);
    return s;
}
