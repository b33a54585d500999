// Runtime filters. Each leaves a flag for every probe row that may have a match.

// The block and the bits of each of a work-item's keys.
INLINE void find_bits(uint count, __global const word *keys, uint block_count, uint *places,
                      uint *patterns) {
    FOR_ROWS (item, row, count) {
        const uint hash = hash_word(keys[row], JB_FILTER_SEED), stirred = JB_BLOOM_STIR(hash);
        places[item] = jb_scale(hash, block_count);
        patterns[item] = JB_BLOOM_PATTERN(stirred);
    }
}

KERNEL bloom_add(uint count, __global const word *keys, uint block_count, __global uint *blocks) {
    uint places[ITEMS], patterns[ITEMS];
    find_bits(count, keys, block_count, places, patterns);
    FOR_ROWS (item, row, count)
        FETCH(blocks + places[item]);
    FOR_ROWS (item, row, count)
        atomic_or(blocks + places[item], patterns[item]);
}

KERNEL bloom_test(uint count, __global const word *keys, uint block_count,
                  __global const uint *blocks, __global uchar *passed) {
    uint places[ITEMS], patterns[ITEMS];
    find_bits(count, keys, block_count, places, patterns);
    FOR_ROWS (item, row, count) {
        FETCH(keys + row + TILE);
        patterns[item] &= ~blocks[places[item]];
    }
    FOR_ROWS (item, row, count)
        passed[row] = !patterns[item];
}

KERNEL table_test(uint count, __global const word *keys, TABLE_PARAMETERS,
                  __global const entry *entries, __global uchar *passed) {
    __local ushort list[TILE];
    uchar hits[ITEMS];
    uint slots[ITEMS];
    word values[ITEMS];
    find_rows(count, keys, TABLE, entries, keys, list, hits, slots, values);
    FOR_ROWS (item, row, count)
        passed[row] = hits[item];
}
