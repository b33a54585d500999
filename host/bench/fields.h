// The members of JSON objects that may lack them, or be missing themselves.
#pragma once

#include <jansson.h>

// NULL if there is no such string.
static inline const char *jb_text_in(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

// 0 if there is no such number.
static inline double jb_number_in(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}
