// What all kernels share. A work-group of GROUP work-items takes a tile of GROUP * ITEMS rows, each
// work-item every GROUPth one, so that a GPU's accesses coalesce. A CPU device is built with GROUP
// 1: the same source is then a plain loop over a batch, with no barriers or local atomics.
//
// The build defines WIDTH (bytes in a word), GROUP, ITEMS and the sizes named in other files.

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#if WIDTH == 4
typedef int word;
typedef uint uword;
#define hash_word jb_hash32
#else
typedef long word;
typedef ulong uword;
#define hash_word jb_hash64
#endif

#define KERNEL __kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
#define INLINE static inline __attribute__((always_inline))
#define TILE (GROUP * ITEMS)
#define TILE_NUMBER ((uint)get_group_id(0))

#if GROUP == 1
#define LANE 0u
#define SYNC()
#define local_add(counter, value) plain_add(counter, value)
static inline uint plain_add(__local uint *counter, uint value) {
    return (*counter += value) - value;
}
#else
#define LANE ((uint)get_local_id(0))
#define SYNC() barrier(CLK_LOCAL_MEM_FENCE)
#define local_add atomic_add
#endif

// A CPU overlaps cache misses only if it is told of them ahead; a GPU has other work-items to run.
#if PREFETCH
#define FETCH(address) __builtin_prefetch((const void *)(size_t)(address))
#else
#define FETCH(address)
#endif

// Loops over this work-item's share of `count` rows, with `item` counting from 0. A GPU's loop has
// a fixed length, so that it unrolls and arrays indexed by `item` stay in registers.
#if GROUP == 1
#define FOR_ROWS(item, row, count)                                                                 \
    for (size_t item = 0, row = TILE_NUMBER * TILE,                                                \
                items_ = min(sub_sat((uint)(count), (uint)row), (uint)ITEMS);                      \
         item < items_; item++, row++)
#else
#define FOR_ROWS(item, row, count)                                                                 \
    for (uint item = 0, row = TILE_NUMBER * TILE + LANE; item < ITEMS; item++, row += GROUP)       \
        if (row < (count))
#endif

// A value of an array of 4- or 8-byte integers; with width 0, the index itself.
INLINE long load(__global const void *array, uint width, size_t index) {
    return width == 4   ? ((__global const int *)array)[index]
           : width == 8 ? ((__global const long *)array)[index]
                        : (long)index;
}

// The sum of the values of the work-items before this one. All must call it.
INLINE ulong group_scan(ulong value, __local ulong *sums, ulong *total) {
#if GROUP == 1
    *total = value;
    return 0;
#else
    ulong sum = sums[LANE] = value;
    SYNC();
    for (uint step = 1; step < GROUP; step *= 2) {
        sum += LANE >= step ? sums[LANE - step] : 0;
        SYNC();
        sums[LANE] = sum;
        SYNC();
    }
    *total = sums[GROUP - 1];
    SYNC();
    return sum - value;
#endif
}

// Compaction. A tile claims room for its chosen rows with one atomic addition, so tiles land in any
// order, and then writes each column of them through local memory. All work-items must call both.
typedef struct {
    uint place, total, base; // of this work-item in the tile, of the tile, and in the output
} claim;

#define COMPACTION_SPACE                                                                           \
    __local word stage[TILE + GROUP];                                                              \
    __local uint tally[2]

INLINE claim claim_rows(const uchar *chosen, uint count, __global uint *cursor,
                        __local uint *tally) {
    uint mine = 0;
    FOR_ROWS (item, row, count)
        mine += chosen[item];
    if (LANE == 0)
        tally[0] = 0;
    SYNC();
    claim c;
    c.place = local_add(tally, mine);
    SYNC();
    c.total = tally[0];
    if (LANE == 0)
        tally[1] = c.total ? atomic_add(cursor, c.total) : 0;
    SYNC();
    c.base = tally[1];
    return c;
}

// Writes nothing if there is no `out`.
INLINE void write_rows(claim c, const uchar *chosen, const word *words, uint count,
                       __local word *stage, __global word *out) {
    const uint total = out ? c.total : 0;
    uint place = c.place;
    FOR_ROWS (item, row, total && total < TILE ? count : 0) {
        // Alone, a work-item may store past its last row, and need not wait to learn where.
        stage[GROUP == 1 || chosen[item] ? place : TILE + LANE] = words[item];
        place += chosen[item];
    }
    SYNC();
    if (total == TILE)
        for (size_t item = 0; item < ITEMS; item++)
            out[c.base + item * GROUP + LANE] = words[item];
    else
        for (size_t i = LANE; i < total; i += GROUP)
            out[c.base + i] = stage[i];
    SYNC();
}
