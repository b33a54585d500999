// What every equi-join does with a tile's lookups, and the expansion of keys that repeat.
//
// An index has a slot for each distinct key. When keys repeat, slot s has the run of carried words
// from starts[s] to starts[s + 1], and a hit records its slot rather than a carried word.

// Any of the outputs may be absent. The cursors count the hits and the misses.
#define MATCH_PARAMETERS                                                                           \
    __global const word *carried, uint has_runs, __global uchar *marks, __global word *hit_probe,  \
        __global word *hit_build, __global word *missed, __global uint *cursors
#define MATCHES carried, has_runs, marks, hit_probe, hit_build, missed, cursors

INLINE void record_matches(uint count, uchar *hits, const uint *slots, word *values,
                           __local compaction *space, MATCH_PARAMETERS) {
    FOR_ROWS (item, row, marks ? count : 0)
        if (hits[item])
            marks[slots[item]] = 1;
    FOR_ROWS (item, row, has_runs ? count : 0)
        values[item] = slots[item];
    const claim hit = claim_rows(hits, hit_probe ? count : 0, cursors, space);
    write_rows(hit, values, space, hit_build);
    copy_rows(hit, carried, WIDTH, space, hit_probe);
    FOR_ROWS (item, row, missed ? count : 0)
        hits[item] ^= 1;
    copy_rows(claim_rows(hits, missed ? count : 0, cursors + 1, space), carried, WIDTH, space,
              missed);
}

// Keeps the hits on slots that are open. With `once`, the first hit on a slot closes it.
KERNEL hit_open_slots(uint count, __global const word *slots, __global uint *open, uint once,
                      __global uchar *levels) {
    FOR_ROWS (item, row, count) {
        __global uint *const flag = open + (uword)slots[row];
        levels[row] = (once ? atomic_xchg(flag, 0u) : *flag) ? JB_ROW_PAIRED : JB_ROW_DROPPED;
    }
}

// Opens the slots that still have a build row with no match.
KERNEL open_slots(uint count, __global const word *rows, __global const uint *row_slots,
                  __global const uchar *marks, __global uint *open) {
    FOR_ROWS (item, row, count)
        if (!marks[rows[row]])
            open[row_slots[row]] = 1;
}

// How many pairs each hit gives, and where their words begin: its run, less the first `skip` and to
// at most `limit`. With `settled`, none for a probe row that is marked there.
KERNEL run_lengths(uint count, __global const word *probe, __global const word *slots,
                   __global const ulong *starts, uint skip, uint limit,
                   __global const uchar *settled, __global uint *lengths, __global uint *begins) {
    FOR_ROWS (item, row, count)
        FETCH(starts + (uword)slots[row]);
    FOR_ROWS (item, row, count) {
        const uword slot = slots[row];
        const uint start = (uint)starts[slot], length = (uint)starts[slot + 1] - start;
        begins[row] = start + skip;
        lengths[row] = min(sub_sat(length, skip), limit);
    }
    FOR_ROWS (item, row, settled ? count : 0)
        lengths[row] &= settled[probe[row]] - 1u; // a mark is 0 or 1
}

// The last of the hits from `low` on whose pairs start at or before `pair`. It gallops, since that
// is usually `low` or soon after.
INLINE uint hit_of_pair(__global const ulong *offsets, uint hits, uint low, uint step, ulong pair) {
    uint high = min(low + step, hits);
    for (; high < hits && offsets[high] <= pair; high = min(low + step, hits)) {
        low = high;
        step = min(2 * step, hits - low);
    }
    while (high - low > 1) {
        const uint middle = low + (high - low) / 2;
        if (offsets[middle] <= pair)
            low = middle;
        else
            high = middle;
    }
    return low;
}

#if GROUP == 1
#define LONG_RUN 16 // pairs, on average, that repay a mispredicted branch

// The probe word of each of a tile's pairs, and the place of its build word. `hit` has the first.
INLINE void find_pairs(uint count, ulong first, uint hit, uint hits, __global const ulong *offsets,
                       __global const word *probe, __global const uint *begins,
                       __global const word *runs, word *words, uint *places) {
    const uint rows = TILE_ROWS(count);
    if (offsets[min(hit + TILE / LONG_RUN, hits)] >= first + rows) {
        for (uint i = 0; i < rows; hit++) {
            const uint end = (uint)min(offsets[hit + 1] - first, (ulong)rows);
            const uint place = begins[hit] + (uint)(first - offsets[hit]);
            for (const word probe_word = probe[hit]; i < end; i++)
                words[i] = probe_word, places[i] = place + i;
        }
        return;
    }
    uint starting[TILE] = {0};
    for (uint next = hit + 1; next < hits && offsets[next] < first + rows; next++)
        starting[offsets[next] - first] = next;
    for (size_t i = 0; i < rows; i++) {
        hit = max(hit, starting[i]);
        words[i] = probe[hit];
        places[i] = begins[hit] + (uint)(first + i - offsets[hit]);
        FETCH(runs + places[i]);
    }
}
#endif

// Writes `count` pairs from the `first` on. Work is divided by pair, so one hot key fills the
// device.
KERNEL expand(uint count, ulong first, uint hits, __global const ulong *offsets,
              __global const word *probe, __global const uint *begins, __global const word *runs,
              __global word *probe_out, __global word *build_out) {
    const ulong tile_first = first + TILE_NUMBER * TILE;
    uint hit = hit_of_pair(offsets, hits, 0, hits, tile_first), places[ITEMS];
    word words[ITEMS];
#if GROUP == 1
    find_pairs(count, tile_first, hit, hits, offsets, probe, begins, runs, words, places);
#else
    FOR_ROWS (item, row, count) {
        hit = hit_of_pair(offsets, hits, hit, 1, first + row);
        words[item] = probe[hit];
        places[item] = begins[hit] + (uint)(first + row - offsets[hit]);
    }
#endif
    STORE_ROWS(count, words, probe_out);
    FOR_ROWS (item, row, count)
        words[item] = runs[places[item]];
    STORE_ROWS(count, words, build_out);
}
