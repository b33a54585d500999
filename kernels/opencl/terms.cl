// Conditions and keys, one term for each launch, so that no query needs kernels of its own.

// An operand, at `rows` of its column or with none at each row in turn. `constant` is its word, or
// in a term on reals the bits of its offset.
#define OPERAND_PARAMETERS(x)                                                                      \
    __global const void *x##_values, __global const uchar *x##_valid,                              \
        __global const word *x##_rows, uint x##_from, uint x##_real, long x##_constant
#define LOAD_OPERAND(x, index, valid)                                                              \
    load_operand(x##_values, x##_valid, x##_rows, x##_from, x##_real, x##_constant, index, valid)

INLINE long load_operand(OPERAND_PARAMETERS(o), size_t index, int *valid) {
    *valid = o_from != JB_FROM_PADDING;
    if (o_from >= JB_FROM_CONSTANT)
        return o_constant;
    const size_t row = o_rows ? (size_t)o_rows[index] : index;
    *valid = !o_valid || o_valid[row];
    const long value = load(o_values, o_from == JB_FROM_INT32 ? 4 : 8, row);
#ifdef cl_khr_fp64
    if (o_real)
        return jb_ordered_bits(as_long((o_from == JB_FROM_REAL ? as_double(value) : (double)value) +
                                       as_double(o_constant)));
#endif
    return value;
}

// Lowers to `level` the rows in which the term is not true.
KERNEL test_term(uint count, OPERAND_PARAMETERS(a), OPERAND_PARAMETERS(b), uint accepted,
                 long shift_high, ulong shift_low, uint level, __global uchar *levels) {
    FOR_ROWS (item, row, count) {
        int a_present, b_present;
        const long a = LOAD_OPERAND(a, row, &a_present), b = LOAD_OPERAND(b, row, &b_present);
        const int order = jb_order_shifted(a, b, shift_high, shift_low);
        levels[row] &= jb_accepts(accepted, order, a_present, b_present) ? JB_ROW_PAIRED : level;
    }
}

// The word of a NULL under <=>. The residual tells it from an equal key, which had better be rare.
#define NULL_WORD 0x9e3779b97f4a7c15ul

// Makes, or adds a part to, the words from `first` on.
KERNEL add_part(uint count, OPERAND_PARAMETERS(a), ulong shift, uint how, __global word *words,
                ulong first) {
    FOR_ROWS (item, row, count) {
        int present;
        const ulong value = LOAD_OPERAND(a, row, &present) + shift;
        ulong made = present ? value : NULL_WORD;
        if (how == JB_PART_PACKED)
            made = (ulong)words[first + row] << 32 | (uint)made;
        if (how == JB_PART_HASHED)
            made += (ulong)jb_hash64(words[first + row], JB_PARTITION_SEED) << 32 |
                    jb_hash64(words[first + row], JB_FILTER_SEED);
        words[first + row] = (word)made;
    }
}
