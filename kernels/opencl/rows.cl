// Moving rows: filling, selecting, marking, gathering and summing.

KERNEL fill(uint count, uint value, __global uint *out) {
    FOR_ROWS (item, row, count)
        out[row] = value;
}

KERNEL load_words(uint count, __global const void *array, uint width, __global word *out) {
    FOR_ROWS (item, row, count)
        out[row] = (word)load(array, width, row);
}

// Compacts two arrays to the rows at one level.
KERNEL select_rows(uint count, __global const uchar *levels, uint level, __global const void *first,
                   uint first_width, __global word *first_out, __global const void *second,
                   uint second_width, __global word *second_out, __global uint *cursor) {
    COMPACTION_SPACE;
    uchar chosen[ITEMS];
    word words[ITEMS];
    FOR_ROWS (item, row, count)
        chosen[item] = levels[row] == level;
    const claim c = claim_rows(chosen, count, cursor, tally);
    FOR_ROWS (item, row, count)
        words[item] = (word)load(first, first_width, row);
    write_rows(c, chosen, words, count, stage, first_out);
    FOR_ROWS (item, row, count)
        words[item] = (word)load(second, second_width, row);
    write_rows(c, chosen, words, count, stage, second_out);
}

// Lowers to `level` the rows whose flag is 0. With `places`, a row's flag is at its place.
KERNEL lower_rows(uint count, __global const uchar *flags, __global const uint *places, uint level,
                  __global uchar *levels) {
    FOR_ROWS (item, row, count)
        levels[row] &= flags[places ? places[row] : row] ? JB_ROW_PAIRED : level;
}

KERNEL mark_rows(uint count, __global const word *rows, __global uchar *marks) {
    FOR_ROWS (item, row, count)
        marks[rows[row]] = 1;
}

// A column's values, and flags if it has them, at some rows. With width 0 the values are the words
// themselves, plus `offset`.
KERNEL gather(uint count, __global const word *rows, __global const void *values, uint width,
              uint offset, __global const uchar *valid, __global void *out, uint out_width,
              __global uchar *out_valid) {
    FOR_ROWS (item, row, count) {
        const long value = width ? load(values, width, rows[row]) : (long)rows[row] + offset;
        if (out_width == 4)
            ((__global int *)out)[row] = (int)value;
        else
            ((__global long *)out)[row] = value;
    }
    FOR_ROWS (item, row, valid ? count : 0)
        out_valid[row] = valid[rows[row]];
}

// Adds to a 64-bit total with 32-bit atomics: whoever overflows the low half carries.
INLINE void add_to_total(__global uint *halves, ulong value) {
    const uint low = (uint)value, before = atomic_add(halves, low);
    atomic_add(halves + 1, (uint)(value >> 32) + (before + low < before));
}

KERNEL sum(uint count, __global const void *values, uint width, __global const uchar *valid,
           __global uint *totals, uint column) {
    __local ulong sums[GROUP];
    ulong mine = 0, total;
    FOR_ROWS (item, row, count)
        mine += !valid || valid[row] ? load(values, width, row) : 0;
    group_scan(mine, sums, &total);
    if (LANE == 0)
        add_to_total(totals + 2 * column, total);
}
