// Merging sorted probe keys with distinct sorted build keys, by merge path: a binary search along a
// diagonal tells how many of each come before any position of the merged order, so every work-item
// can take ITEMS positions of it, however the keys are spread.

KERNEL run_heads(uint count, __global const word *keys, __global uint *heads) {
    FOR_ROWS (item, row, count)
        heads[row] = row == 0 || keys[row] != keys[row - 1];
}

// From the scan of those: the distinct keys, where their runs start, and each row's slot.
KERNEL run_starts(uint count, __global const word *keys, __global const ulong *heads_before,
                  __global word *distinct, __global ulong *starts, __global uint *row_slots) {
    FOR_ROWS (item, row, count) {
        const uint slot = row_slots[row] = (uint)heads_before[row + 1] - 1;
        if (heads_before[row] == slot) {
            distinct[slot] = keys[row];
            starts[slot] = row;
        }
        if (row + 1 == count)
            starts[slot + 1] = count;
    }
}

// How many probe keys, between `low` and `high`, come before `position`. They go first on a tie.
INLINE uint merge_path(__global const word *probe, __global const word *build, uint build_count,
                       uint position, uint low, uint high) {
    low = max(low, sub_sat(position, build_count));
    high = min(high, position);
    while (low < high) {
        const uint middle = low + (high - low) / 2;
        if (probe[middle] <= build[position - 1 - middle])
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// Where each tile of the merged order starts among the probe keys.
KERNEL merge_splits(uint splits_count, __global const word *probe, uint probe_count,
                    __global const word *build, uint build_count, __global uint *splits) {
    FOR_ROWS (item, tile, splits_count)
        splits[tile] = merge_path(probe, build, build_count,
                                  (uint)min((ulong)tile * TILE, (ulong)probe_count + build_count),
                                  0, probe_count);
}

// For each probe key, how many build keys are below it.
KERNEL merge_ranks(uint count, __global const word *probe, __global const word *build,
                   uint build_count, __global const uint *splits, __global uint *ranks) {
    const ulong first = (ulong)TILE_NUMBER * TILE + LANE * ITEMS;
    if (first >= count)
        return;
    const uint probe_end = splits[TILE_NUMBER + 1];
    uint p = merge_path(probe, build, build_count, (uint)first, splits[TILE_NUMBER], probe_end);
    uint b = (uint)first - p;
    for (uint item = 0; item < ITEMS && p < probe_end; item++) {
        const bool takes_probe = b == build_count || probe[p] <= build[b];
        if (takes_probe || GROUP == 1) // alone, a store that is redone beats a branch
            ranks[p] = b;
        p += takes_probe;
        b += !takes_probe;
    }
}

KERNEL probe_sorted(uint count, __global const word *keys, __global const uint *ranks,
                    __global const word *build, uint build_count,
                    __global const word *build_carried, MATCH_PARAMETERS) {
    __local compaction space;
    uchar hits[ITEMS];
    uint slots[ITEMS];
    word values[ITEMS];
    FOR_ROWS (item, row, count) {
        const uint slot = slots[item] = ranks[row];
        hits[item] = slot < build_count && build[slot] == keys[row];
        values[item] = slot < build_count ? build_carried[slot] : 0;
    }
    record_matches(count, hits, slots, values, &space, MATCHES);
}
