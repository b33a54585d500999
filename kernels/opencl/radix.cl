// One stable pass of radix partitioning or sorting, by a digit of up to DIGIT_BITS of either the
// key's hash or its distance from the smallest key. Tiles count their digits; a scan turns the
// counts into places; then each tile orders itself in local memory, SPLIT_BITS at a time, so that
// rows with the same digit leave it side by side. A CPU's cache does that by itself.

#define RADIX_TILE (GROUP * RADIX_ITEMS)
#define SPLITS (1 << SPLIT_BITS)
#define DIGIT_PARAMETERS uint by_hash, long low, uint shift, uint bits
#define DIGIT_OF(key)                                                                              \
    ((by_hash ? hash_word(key, JB_TABLE_SEED) >> shift                                             \
              : (uint)(((uword)(key) - (uword)low) >> shift)) &                                    \
     ((1u << bits) - 1))

#define DIGIT by_hash, low, shift, bits

// Takes this radix tile an ordinary tile at a time.
#define FOR_BATCHES(first, rows)                                                                   \
    for (size_t first = TILE_NUMBER * RADIX_TILE, end_ = min(count, (uint)first + RADIX_TILE),     \
                rows;                                                                              \
         rows = min(end_ - first, (size_t)TILE), first < end_; first += TILE)

INLINE void find_digits(size_t rows, __global const word *keys, DIGIT_PARAMETERS, uint *digits) {
    for (size_t i = 0; by_hash && i < rows; i++)
        digits[i] = DIGIT_OF(keys[i]);
    for (size_t i = 0; !by_hash && i < rows; i++)
        digits[i] = DIGIT_OF(keys[i]);
}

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
    for (uint digit = LANE; digit < 1u << bits; digit += GROUP)
        histogram[digit] = 0;
    SYNC();
#if GROUP == 1
    uint digits[ITEMS];
    FOR_BATCHES (at, n) {
        find_digits(n, keys + at, DIGIT, digits);
        for (size_t i = 0; i < n; i++) {
            FETCH(keys + at + i + TILE);
            histogram[digits[i]]++;
        }
    }
#else
    const uint first = TILE_NUMBER * RADIX_TILE, rows = min(count - first, (uint)RADIX_TILE);
    for (size_t i = LANE; i < rows; i += GROUP)
        atomic_inc(histogram + DIGIT_OF(keys[first + i]));
#endif
    SYNC();
    for (uint digit = LANE; digit < 1u << bits; digit += GROUP)
        counts[digit * get_num_groups(0) + TILE_NUMBER] = histogram[digit];
}

#if GROUP == 1
KERNEL radix_scatter(uint count, __global const word *keys, __global const word *carried,
                     DIGIT_PARAMETERS, __global const ulong *starts, __global word *keys_out,
                     __global word *carried_out) {
    uint next[1 << DIGIT_BITS], places[ITEMS];
    for (uint digit = 0; digit < 1u << bits; digit++)
        next[digit] = (uint)starts[digit * get_num_groups(0) + TILE_NUMBER];
    FOR_BATCHES (first, rows) {
        find_digits(rows, keys + first, DIGIT, places);
        for (size_t i = 0; i < rows; i++)
            places[i] = next[places[i]]++;
        for (size_t i = 0; i < rows; i++) {
            const size_t to = places[i];
            FETCH(keys + first + i + TILE);
            FETCH(carried + first + i + TILE / 4);
            keys_out[to] = keys[first + i];
            carried_out[to] = carried[first + i];
            FETCH(keys_out + to + 64 / WIDTH);
            FETCH(carried_out + to + 64 / WIDTH);
        }
    }
}
#else
#define FOR_ENTRIES(item, count)                                                                   \
    UNROLLED                                                                                       \
    for (uint item = 0; item < RADIX_ITEMS; item++)                                                \
        if (item < (count))

// Orders the entries by SPLIT_BITS of them. Each work-item takes consecutive entries, and has a
// counter of its own for each value.
INLINE void split_tile(__local uint *entries, uint rows, uint shift, __local ushort *counters,
                       __local ulong *sums) {
    const uint first = LANE * RADIX_ITEMS, items = sub_sat(rows, first);
    uint mine[RADIX_ITEMS];
    for (uint value = 0; value < SPLITS; value++)
        counters[value * GROUP + LANE] = 0;
    FOR_ENTRIES (item, items) {
        mine[item] = entries[first + item];
        counters[(mine[item] >> shift) % SPLITS * GROUP + LANE]++;
    }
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
    FOR_ENTRIES (item, items)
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
#endif
