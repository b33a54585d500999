// The nested loop. As on the CPU, the condition is a few tests that a build word lies in a probe
// row's interval, or with `inverted` outside it. A work-group stages LOOP_STAGE build rows at a
// time in local memory, and each work-item takes LOOP_ITEMS probe rows past them, 32
// pairs to a mask.
//
// It runs twice: to count each probe row's pairs in each chunk of the build side, and after a scan
// to write them.

// Raises the low bounds from `first` on to the operand plus a shift, or lowers the high ones. A
// probe row has both, side by side.
KERNEL tighten(uint count, OPERAND_PARAMETERS(a), long shift_high, ulong shift_low, uint is_high,
               uint is_first, __global long *bounds, ulong first) {
    LOAD_OPERAND(a);
    FOR_ROWS (item, row, count) {
        __global long *const pair = bounds + 2 * (first + row);
        const long largest = (uword)-1 >> 1;
        long low = is_first ? -largest - 1 : pair[0], high = is_first ? largest : pair[1], beyond;
        const long bound = jb_add_wide(a[item], shift_high, shift_low, &beyond);
        if (is_high ? beyond < 0 : beyond > 0)
            low = 1, high = 0;
        else if (!beyond && is_high)
            high = min(high, bound);
        else if (!beyond)
            low = max(low, bound);
        pair[0] = low;
        pair[1] = high;
    }
}

typedef struct {
    uword low, span;
    uint flip; // all ones to take the words outside instead
} interval;

INLINE interval interval_of(__global const long *pair, bool inverted) {
    const bool empty = pair[0] > pair[1];
    const interval made = {pair[0], empty ? (uword)-1 : (uword)pair[1] - (uword)pair[0],
                           empty != inverted ? UINT_MAX : 0};
    return made;
}

INLINE uint mask_within(__local const word *words, interval in) {
    uint mask = 0;
    for (uint i = 0; i < 32; i++)
        mask |= (uint)((uword)words[i] - in.low <= in.span) << i;
    return mask ^ in.flip;
}

#define LOOP_TILE (GROUP * LOOP_ITEMS)

// How many of the sorted words are below the bound, or with `or_same` not above it.
INLINE uint words_below(__global const word *words, uint count, long bound, bool or_same) {
    uint low = 0;
    for (uint high = count; low < high;) {
        const uint middle = low + (high - low) / 2;
        if (words[middle] < bound || (or_same && words[middle] == bound))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// The build rows, which are sorted by their words in a test, that lie within the outermost bounds
// of a tile of probe rows. Each work-item takes a tile.
KERNEL find_spans(uint probe_count, __global const long *bounds, uint build_count,
                  __global const word *words, uint test, __global uint2 *spans) {
    const uint tile = TILE_NUMBER * GROUP + LANE;
    if (tile * LOOP_TILE >= probe_count)
        return;
    bounds += 2 * (size_t)test * probe_count;
    words += (size_t)test * build_count;
    long low = LONG_MAX, high = LONG_MIN;
    for (uint row = tile * LOOP_TILE; row < min((tile + 1) * LOOP_TILE, probe_count); row++)
        if (bounds[2 * row] <= bounds[2 * row + 1]) {
            low = min(low, bounds[2 * row]);
            high = max(high, bounds[2 * row + 1]);
        }
    spans[tile] = (uint2)(words_below(words, build_count, low, false),
                          words_below(words, build_count, high, true));
}

// With no `starts` it counts, up to `most` for each row and chunk. With them it writes the pairs
// numbered from `begin` to `end`.
KERNEL loop(uint probe_count, __global const word *probe, __global const long *bounds,
            uint build_count, __global const word *build, __global const word *words, uint tests,
            uint inverted, __global const uint2 *spans, uint chunk_rows, uint most,
            __global uint *counts, __global const ulong *starts, ulong begin, ulong end,
            __global word *probe_out, __global word *build_out) {
    __local word staged[JB_DEVICE_TESTS][LOOP_STAGE];
    const uint tiles = (probe_count - 1) / LOOP_TILE + 1, chunk = TILE_NUMBER / tiles;
    const uint tile_row = TILE_NUMBER % tiles * LOOP_TILE;
    const uint2 span = spans ? spans[TILE_NUMBER % tiles] : (uint2)(0, build_count);
    const size_t cells = (size_t)chunk * probe_count;
    // A tile's pairs are numbered consecutively, so it may have none to write this time.
    const bool idle = starts && (starts[cells + tile_row] >= end ||
                                 starts[cells + min(tile_row + LOOP_TILE, probe_count)] <= begin);
    const uint build_end = idle ? 0 : min(span.y, (chunk + 1) * chunk_rows);
    ulong next[LOOP_ITEMS], stop[LOOP_ITEMS];
    for (uint item = 0, row = tile_row + LANE; item < LOOP_ITEMS; item++, row += GROUP) {
        next[item] = starts && row < probe_count ? starts[cells + row] : 0;
        stop[item] = row >= probe_count ? 0 : starts ? min(starts[cells + row + 1], end) : most;
    }
    for (uint first = max(span.x, chunk * chunk_rows); first < build_end; first += LOOP_STAGE) {
        const uint rows = min(build_end - first, (uint)LOOP_STAGE);
        for (uint t = 0; t < tests; t++)
            for (size_t i = LANE; i < (rows + 31) / 32 * 32; i += GROUP)
                staged[t][i] = i < rows ? words[(size_t)t * build_count + first + i] : 0;
        SYNC();
        for (uint item = 0, row = tile_row + LANE; item < LOOP_ITEMS; item++, row += GROUP) {
            ulong pair = next[item];
            if (pair >= stop[item])
                continue;
            interval in[JB_DEVICE_TESTS];
            UNROLLED
            for (uint t = 0; t < JB_DEVICE_TESTS; t++)
                if (t < tests)
                    in[t] = interval_of(bounds + 2 * ((size_t)t * probe_count + row),
                                        inverted >> t & 1);
            for (uint at = 0; at < rows && pair < stop[item]; at += 32) {
                uint mask = mask_within(staged[0] + at, in[0]);
                if (!mask)
                    continue;
                mask &= rows - at < 32 ? (1u << (rows - at)) - 1 : UINT_MAX;
                UNROLLED
                for (uint t = 1; t < JB_DEVICE_TESTS; t++)
                    if (t < tests)
                        mask &= mask_within(staged[t] + at, in[t]);
                if (!starts) {
                    pair += popcount(mask);
                    continue;
                }
                for (; mask && pair < stop[item]; mask &= mask - 1, pair++)
                    if (pair >= begin) {
                        probe_out[pair - begin] = probe[row];
                        build_out[pair - begin] = build[first + at + 31 - clz(mask & -mask)];
                    }
            }
            next[item] = pair;
        }
        SYNC();
    }
    for (uint item = 0, row = tile_row + LANE; item < LOOP_ITEMS; item++, row += GROUP)
        if (!starts && row < probe_count)
            counts[cells + row] = (uint)min(next[item], (ulong)most);
}
