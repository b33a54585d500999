// One stable pass of radix partitioning or sorting, by a digit of up to DIGIT_BITS of either the
// key's hash or its distance from the smallest key. Tiles count their digits; a scan turns the
// counts into places; then each tile orders itself in local memory, SPLIT_BITS at a time, so that
// rows with the same digit leave it side by side.

#define RADIX_TILE (GROUP * RADIX_ITEMS)
#define SPLITS (1 << SPLIT_BITS)
#define DIGIT_PARAMETERS uint by_hash, long low, uint shift, uint bits
#define DIGIT_OF(key)                                                                              \
    ((by_hash ? hash_word(key, JB_TABLE_SEED) >> shift                                             \
              : (uint)(((uword)(key) - (uword)low) >> shift)) &                                    \
     ((1u << bits) - 1))

// The smallest and the largest key, and whether any is below the one before, for each work-group.
KERNEL key_range(uint count, __global const word *keys, __global long *ranges) {
    __local word lows[GROUP], highs[GROUP];
    __local uchar descents[GROUP];
    const uint share = count / get_num_groups(0) + 1, end = min(count, (TILE_NUMBER + 1) * share);
    word low = keys[0], high = low, descent = 0;
    for (size_t row = max(TILE_NUMBER * share, 1u) + LANE; row < end; row += GROUP) {
        low = min(low, keys[row]);
        high = max(high, keys[row]);
        descent |= keys[row] < keys[row - 1];
    }
    lows[LANE] = low;
    highs[LANE] = high;
    descents[LANE] = (uchar)descent;
    SYNC();
    if (LANE != 0)
        return;
    for (uint lane = 1; lane < GROUP; lane++) {
        low = min(low, lows[lane]);
        high = max(high, highs[lane]);
        descent |= descents[lane];
    }
    ranges[3 * TILE_NUMBER] = low;
    ranges[3 * TILE_NUMBER + 1] = high;
    ranges[3 * TILE_NUMBER + 2] = descent;
}

KERNEL radix_count(uint count, __global const word *keys, DIGIT_PARAMETERS, __global uint *counts) {
    __local uint histogram[1 << DIGIT_BITS];
    const uint first = TILE_NUMBER * RADIX_TILE, rows = min(count - first, (uint)RADIX_TILE);
    for (uint digit = LANE; digit < 1u << bits; digit += GROUP)
        histogram[digit] = 0;
    SYNC();
    for (size_t i = LANE; i < rows; i += GROUP)
        (void)local_add(histogram + DIGIT_OF(keys[first + i]), 1);
    SYNC();
    for (uint digit = LANE; digit < 1u << bits; digit += GROUP)
        counts[digit * get_num_groups(0) + TILE_NUMBER] = histogram[digit];
}

// Orders the entries by SPLIT_BITS of them. Each work-item takes consecutive entries, and has a
// counter of its own for each value.
INLINE void split_tile(__local uint *entries, uint rows, uint shift, __local ushort *counters,
                       __local ulong *sums) {
    const uint first = min(LANE * RADIX_ITEMS, rows), items = min(rows - first, (uint)RADIX_ITEMS);
    uint mine[RADIX_ITEMS];
    for (uint value = 0; value < SPLITS; value++)
        counters[value * GROUP + LANE] = 0;
    for (size_t item = 0; item < items; item++)
        mine[item] = entries[first + item];
    for (size_t item = 0; item < items; item++)
        counters[(mine[item] >> shift) % SPLITS * GROUP + LANE]++;
    SYNC();
    ulong before = 0, total;
    for (uint i = 0; i < SPLITS; i++)
        before += counters[LANE * SPLITS + i];
    before = group_scan(before, sums, &total);
    for (uint i = 0; i < SPLITS; i++) {
        const ushort here = counters[LANE * SPLITS + i];
        counters[LANE * SPLITS + i] = (ushort)before;
        before += here;
    }
    SYNC();
    for (size_t item = 0; item < items; item++)
        entries[counters[(mine[item] >> shift) % SPLITS * GROUP + LANE]++] = mine[item];
    SYNC();
}

KERNEL radix_scatter(uint count, __global const word *keys, __global const word *carried,
                     DIGIT_PARAMETERS, __global const ulong *starts, __global word *keys_out,
                     __global word *carried_out) {
    __local uint entries[RADIX_TILE]; // a row's digit, above its place in the tile
    __local uint offsets[1 << DIGIT_BITS];
    __local ushort counters[SPLITS * GROUP];
    __local ulong sums[GROUP];
    const uint first = TILE_NUMBER * RADIX_TILE, rows = min(count - first, (uint)RADIX_TILE);
    for (size_t i = LANE; i < rows; i += GROUP)
        entries[i] = DIGIT_OF(keys[first + i]) << 16 | (uint)i;
    SYNC();
    for (uint done = 0; done < DIGIT_BITS; done += SPLIT_BITS)
        split_tile(entries, rows, 16 + done, counters, sums);
    for (size_t i = LANE; i < rows; i += GROUP) {
        const uint digit = entries[i] >> 16;
        if (i == 0 || entries[i - 1] >> 16 != digit)
            offsets[digit] = (uint)(starts[digit * get_num_groups(0) + TILE_NUMBER] - i);
    }
    SYNC();
    for (size_t i = LANE; i < rows; i += GROUP) {
        const uint from = first + (entries[i] & 0xffff), to = offsets[entries[i] >> 16] + (uint)i;
        keys_out[to] = keys[from];
        carried_out[to] = carried[from];
    }
}
