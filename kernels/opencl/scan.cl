// Exclusive prefix sums of 32-bit counts, in 64 bits. Work-groups may not wait for each other, so
// it takes three launches: sum each tile, scan those sums in one work-group, and scan each tile.

KERNEL scan_reduce(uint count, __global const uint *counts, __global ulong *tile_sums) {
    __local ulong sums[GROUP];
    ulong mine = 0, total;
    FOR_ROWS (item, row, count)
        mine += counts[row];
    group_scan(mine, sums, &total);
    if (LANE == 0)
        tile_sums[TILE_NUMBER] = total;
}

// Also ends the output with the grand total.
KERNEL scan_sums(uint tiles, __global ulong *tile_sums, uint count, __global ulong *starts) {
    __local ulong sums[GROUP];
    ulong before = 0, total;
    for (uint first = 0; first < tiles; first += GROUP) {
        const uint tile = first + LANE;
        const ulong start = before + group_scan(tile < tiles ? tile_sums[tile] : 0, sums, &total);
        if (tile < tiles)
            tile_sums[tile] = start;
        before += total;
    }
    if (LANE == 0)
        starts[count] = before;
}

KERNEL scan_tiles(uint count, __global const uint *counts, __global const ulong *tile_sums,
                  __global ulong *starts) {
    __local ulong sums[GROUP];
    ulong before = tile_sums[TILE_NUMBER], total;
    for (uint item = 0; item < ITEMS; item++) {
        const uint row = TILE_NUMBER * TILE + item * GROUP + LANE;
        const ulong start = before + group_scan(row < count ? counts[row] : 0, sums, &total);
        if (row < count)
            starts[row] = start;
        before += total;
    }
}
