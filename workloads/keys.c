#include "workloads/keys.h"

#include <string.h>

#include "runtime/basics.h"
#include "table/digits.h"

enum { LARGEST_STRIDE_BITS = 32 };

// A field of the code as an unsigned key, in the same order.
static uint64_t shape_field(const jb_key_layout *layout, uint64_t field) {
    const int spare = layout->word_bits - layout->field_bits;
    if (layout->workload->keys == JB_KEYS_DENSE || spare == 0)
        return field;
    if (layout->workload->keys == JB_KEYS_STRIDED)
        return field << (spare - 1 < LARGEST_STRIDE_BITS ? spare - 1 : LARGEST_STRIDE_BITS);
    return field << spare | jb_scramble(&layout->sparse, field) >> layout->field_bits;
}

size_t jb_key_digits(const jb_key_layout *layout) {
    const uint64_t largest_field = UINT64_MAX >> (64 - layout->field_bits);
    return jb_divide_up((size_t)jb_bit_length(shape_field(layout, largest_field)), 4);
}

void jb_store_words(const jb_column *column, size_t first, size_t count,
                    const uint64_t *restrict words) {
    uint32_t *restrict const narrow = column->values;
    if (column->kind == JB_INT32)
        for (size_t i = 0; i < count; i++)
            narrow[first + i] = (uint32_t)words[i];
    else
        memcpy((uint64_t *)column->values + first, words, count * sizeof *words);
}

// Eight hexadecimal digits, the first in the lowest byte.
static uint64_t hexadecimal(uint32_t number) {
    uint64_t digits = ((uint64_t)number << 16 | number) & 0x0000ffff0000ffff;
    digits = (digits << 8 | digits) & 0x00ff00ff00ff00ff;
    digits = (digits << 4 | digits) & JB_EACH_BYTE(15);
    const uint64_t letters = (digits + JB_EACH_BYTE(6)) >> 4 & JB_EACH_BYTE(1);
    return __builtin_bswap64(digits + JB_EACH_BYTE('0') + letters * ('a' - '0' - 10));
}

// Puts the keys in the column's heap, and leaves their references in their place.
static void spell_keys(const jb_column *column, size_t digits, size_t first, size_t count,
                       uint64_t *restrict keys) {
    char texts[JB_CODE_BATCH * 2 * sizeof *keys];
    for (size_t i = 0; i < count; i++) {
        const uint64_t key = keys[i] << (64 - 4 * digits) % 64;
        memcpy(texts + i * digits, &(uint64_t){hexadecimal((uint32_t)(key >> 32))}, sizeof key);
        memcpy(texts + i * digits + sizeof key, &(uint64_t){hexadecimal((uint32_t)key)},
               sizeof key);
        keys[i] = (uint64_t)jb_text_reference((first + i) * digits, digits);
    }
    memcpy((char *)column->heap + first * digits, texts, count * digits);
}

void jb_store_keys(const jb_key_layout *layout, const jb_column *columns, size_t first,
                   size_t count, const uint64_t *codes) {
    const jb_workload *const w = layout->workload;
    // Sparse integers cover the signed range, and keep their order in it.
    const uint64_t sign = (uint64_t)(w->keys == JB_KEYS_SPARSE && w->key_type != JB_KEY_STRING)
                          << (layout->word_bits - 1);
    for (size_t field = 0; field < w->key_columns; field++) {
        const jb_column *const column = &columns[w->key_columns - 1 - field];
        const size_t shift = field * (size_t)layout->field_bits;
        const uint64_t mask = UINT64_MAX >> (64 - layout->field_bits);
        uint64_t keys[JB_CODE_BATCH];
        for (size_t i = 0; i < count; i++)
            keys[i] = shape_field(layout, codes[i] >> shift & mask) ^ sign;
        if (column->kind == JB_TEXT)
            spell_keys(column, jb_key_digits(layout), first, count, keys);
        jb_store_words(column, first, count, keys);
    }
}
