// Finding the bytes that mean something in a CSV file, sixteen at a time.
#pragma once

#include "kernels/common/bytes.h"

static inline uint64_t jb_special_bits(jb_bytes bytes, char delimiter) {
    return jb_bits_of((bytes == (signed char)delimiter) | (bytes == '"') | (bytes == '\n') |
                      (bytes == '\r'));
}
