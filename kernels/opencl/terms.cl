// Conditions and keys, one term for each launch, so that no query needs kernels of its own.

// An operand, at `rows` of its column or with none at each row in turn. `constant` is its word, or
// in a term on reals the bits of its offset.
#define OPERAND_PARAMETERS(x)                                                                      \
    __global const void *x##_values, __global const uchar *x##_valid,                              \
        __global const word *x##_rows, uint x##_from, uint x##_real, long x##_constant

// Declares a work-item's words of the operand, and whether each is present.
#define LOAD_OPERAND(x)                                                                            \
    long x[ITEMS];                                                                                 \
    uchar x##_present[ITEMS];                                                                      \
    load_operand(count, x##_values, x##_valid, x##_rows, x##_from, x##_real, x##_constant, x,      \
                 x##_present)

INLINE void load_operand(uint count, OPERAND_PARAMETERS(o), long *words, uchar *present) {
    FOR_ROWS (item, row, count)
        present[item] = o_from != JB_FROM_PADDING;
    FOR_ROWS (item, row, o_valid ? count : 0)
        present[item] = o_valid[o_rows ? o_rows[row] : row];
    const bool is_stored = o_from < JB_FROM_CONSTANT;
    FOR_ROWS (item, row, is_stored ? 0 : count)
        words[item] = o_constant;
    load_rows(is_stored ? count : 0, o_values, o_from == JB_FROM_INT32 ? 4 : 8, o_rows, words);
#ifdef cl_khr_fp64
    FOR_ROWS (item, row, o_real ? count : 0) {
        const double value = o_from == JB_FROM_REAL ? as_double(words[item]) : (double)words[item];
        words[item] = jb_ordered_bits(as_long(value + as_double(o_constant)));
    }
#endif
}

// Lowers to `level` the rows in which the term is not true.
KERNEL test_term(uint count, OPERAND_PARAMETERS(a), OPERAND_PARAMETERS(b), uint accepted,
                 long shift_high, ulong shift_low, uint level, __global uchar *levels) {
    LOAD_OPERAND(a);
    LOAD_OPERAND(b);
    uchar orders[ITEMS];
    const bool shifted = shift_high || shift_low;
    FOR_ROWS (item, row, shifted ? count : 0)
        orders[item] = (uchar)jb_order_shifted(a[item], b[item], shift_high, shift_low);
    FOR_ROWS (item, row, shifted ? 0 : count)
        orders[item] = (uchar)jb_order(a[item], b[item]);
    FOR_ROWS (item, row, count)
        levels[row] &= jb_accepts(accepted, orders[item], a_present[item], b_present[item])
                           ? JB_ROW_PAIRED
                           : level;
}

// The word of a NULL under <=>. The residual tells it from an equal key, which had better be rare.
#define NULL_WORD 0x9e3779b97f4a7c15ul

// Makes, or adds a part to, the words from `first` on. A part with a `weight` is packed, as a digit
// of at most `cap`; one without is hashed together with those before it.
KERNEL add_part(uint count, OPERAND_PARAMETERS(a), ulong shift, ulong cap, ulong weight,
                uint is_first, __global word *words, ulong first) {
    LOAD_OPERAND(a);
    words += first;
    FOR_ROWS (item, row, count)
        a[item] = a_present[item] ? a[item] + shift : NULL_WORD;
    if (weight) {
        FOR_ROWS (item, row, count)
            words[row] = (word)((is_first ? 0 : words[row]) + min((ulong)a[item], cap) * weight);
        return;
    }
    FOR_ROWS (item, row, count) {
        const ulong sum = (ulong)a[item] + (is_first ? 0 : words[row]);
        words[row] =
            (word)((ulong)jb_hash64(sum, JB_PARTITION_SEED) << 32 | jb_hash64(sum, JB_FILTER_SEED));
    }
}
