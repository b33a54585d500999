// A text is a 64-bit reference: its offset in a heap of bytes, and below that its length.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { JB_TEXT_LENGTH_BITS = 24, JB_MAX_TEXT = (1 << JB_TEXT_LENGTH_BITS) - 1 };

static inline int64_t jb_text_reference(size_t offset, size_t length) {
    return (int64_t)(offset << JB_TEXT_LENGTH_BITS | length);
}

static inline size_t jb_text_offset(int64_t reference) {
    return (uint64_t)reference >> JB_TEXT_LENGTH_BITS;
}

static inline size_t jb_text_length(int64_t reference) {
    return (size_t)reference & JB_MAX_TEXT;
}
