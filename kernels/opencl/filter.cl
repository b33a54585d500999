// Runtime filters. Each leaves a flag for every probe row that may have a match.

KERNEL bloom_add(uint count, __global const word *keys, uint block_count, __global uint *blocks) {
    FOR_ROWS (item, row, count) {
        const uint hash = hash_word(keys[row], JB_FILTER_SEED), stirred = JB_BLOOM_STIR(hash);
        atomic_or(blocks + jb_scale(hash, block_count), JB_BLOOM_PATTERN(stirred));
    }
}

KERNEL bloom_test(uint count, __global const word *keys, uint block_count,
                  __global const uint *blocks, __global uchar *passed) {
    FOR_ROWS (item, row, count) {
        const uint hash = hash_word(keys[row], JB_FILTER_SEED), stirred = JB_BLOOM_STIR(hash);
        passed[row] = !(JB_BLOOM_PATTERN(stirred) & ~blocks[jb_scale(hash, block_count)]);
    }
}

KERNEL table_test(uint count, __global const word *keys, TABLE_PARAMETERS,
                  __global const entry *entries, __global uchar *passed) {
    uchar hits[ITEMS];
    uint slots[ITEMS];
    word values[ITEMS];
    find_rows(count, keys, TABLE, entries, hits, slots, values);
    FOR_ROWS (item, row, count)
        passed[row] = hits[item];
}
