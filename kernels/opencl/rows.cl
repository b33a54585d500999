// Moving rows: filling, selecting, marking, gathering and summing.

KERNEL fill(uint count, uint value, __global uint4 *out) {
    FOR_ROWS (item, row, count)
        out[row] = value;
}

KERNEL load_words(uint count, __global const void *array, uint width, __global word *out) {
    FOR_ROWS (item, row, count)
        out[row] = (word)load(array, width, row);
}

// Compaction. A tile lists its chosen rows and claims room for them with one atomic addition, so
// tiles land in any order. Then it writes each column of them. All work-items must make each call.
typedef struct {
    uint rows, total, base; // of the input, chosen in the tile, and before them in the output
} claim;

typedef struct {
    ushort list[TILE];
    uint total, base;
    word stage[TILE];
} compaction;

#if GROUP == 1
// Lists the flags that are 1. Taken 64 at a time as bits, they cost no mispredicted branch each.
INLINE uint list_flags(const uchar *flags, uint count, __local ushort *list) {
    size_t total = 0, i = 0;
    for (; i + 64 <= count; i += 64) {
        ulong bits = 0;
        for (uint j = 0; j < 8; j++)
            bits |= ((const any_8_bytes *)(flags + i))[j] * 0x0102040810204080ul >> 56 << 8 * j;
        for (; bits; bits &= bits - 1)
            list[total++] = (ushort)(i + popcount(~bits & (bits - 1)));
    }
    for (; i < count; i++)
        if (flags[i])
            list[total++] = (ushort)i;
    return (uint)total;
}
#endif

INLINE claim claim_rows(const uchar *chosen, uint count, __global uint *cursor,
                        __local compaction *space) {
#if GROUP == 1
    uchar all = TILE_ROWS(count) == TILE;
    FOR_ROWS (item, row, count)
        all &= chosen[item];
    space->total = all ? TILE : list_flags(chosen, TILE_ROWS(count), space->list);
#else
    SYNC();
    if (LANE == 0)
        space->total = 0;
    SYNC();
    FOR_ROWS (item, row, count)
        if (chosen[item])
            space->list[atomic_inc(&space->total)] = (ushort)(item * GROUP + LANE);
    SYNC();
#endif
    if (LANE == 0)
        space->base = space->total ? atomic_add(cursor, space->total) : 0;
    SYNC();
    const claim c = {count, space->total, space->base};
    return c;
}

// Writes the chosen ones of the work-items' words, unless there is no `out`.
INLINE void write_rows(claim c, const word *words, __local compaction *space, __global word *out) {
    const uint total = out ? c.total : 0;
#if GROUP == 1
    word picked[TILE];
    for (size_t i = 0; i < total % TILE; i++)
        picked[i] = words[space->list[i]];
    put_bytes(out + c.base, total == TILE ? words : picked, total * WIDTH, c.rows);
#else
    FOR_ROWS (item, row, total ? c.rows : 0)
        space->stage[item * GROUP + LANE] = words[item];
    SYNC();
    for (uint i = LANE; i < total; i += GROUP)
        out[c.base + i] = space->stage[space->list[i]];
    SYNC();
#endif
}

#if GROUP == 1
INLINE void pick_rows(__global const void *array, uint width, uint total,
                      __local const ushort *list, word *picked) {
    const size_t first = TILE_NUMBER * TILE;
    for (size_t i = 0; total == TILE && i < TILE; i++)
        picked[i] = (word)load(array, width, first + i);
    for (size_t i = 0; i < total % TILE; i++)
        picked[i] = (word)load(array, width, first + list[i]);
}
#endif

// Writes the chosen rows of an array, and reads no others.
INLINE void copy_rows(claim c, __global const void *array, uint width, __local compaction *space,
                      __global word *out) {
    const uint total = out ? c.total : 0;
#if GROUP == 1
    word picked[TILE];
    FOR_WIDTH(known, width, pick_rows(array, known, total, space->list, picked));
    put_bytes(out + c.base, picked, total * WIDTH, c.rows);
#else
    for (uint i = LANE; i < total; i += GROUP)
        out[c.base + i] = (word)load(array, width, TILE_NUMBER * TILE + space->list[i]);
#endif
}

// Compacts two arrays to the rows at one level.
KERNEL select_rows(uint count, __global const uchar *levels, uint level, __global const void *first,
                   uint first_width, __global word *first_out, __global const void *second,
                   uint second_width, __global word *second_out, __global uint *cursor) {
    __local compaction space;
    uchar chosen[ITEMS];
    FOR_ROWS (item, row, count)
        chosen[item] = levels[row] == (uchar)level;
    const claim c = claim_rows(chosen, count, cursor, &space);
    copy_rows(c, first, first_width, &space, first_out);
    copy_rows(c, second, second_width, &space, second_out);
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
    long wide[ITEMS];
    int narrow[ITEMS];
    load_rows(count, values, width, rows, wide);
    FOR_ROWS (item, row, offset ? count : 0)
        wide[item] += offset;
    FOR_ROWS (item, row, out_width == 4 ? count : 0)
        narrow[item] = (int)wide[item];
    if (out_width == 4)
        STORE_ROWS(count, narrow, (__global int *)out);
    else
        STORE_ROWS(count, wide, (__global long *)out);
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
