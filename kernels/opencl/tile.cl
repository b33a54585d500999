// What all kernels share. A work-group of GROUP work-items takes a tile of GROUP * ITEMS rows, each
// work-item every GROUPth one, so that a GPU's accesses coalesce. A CPU device is built with GROUP
// 1: the same source is then a plain loop over a batch, with no barriers or local atomics.
//
// The build defines WIDTH (bytes in a word), GROUP, ITEMS, ON_CPU, WIDE_ATOMICS and the sizes named
// in other files.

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
#define STREAMED_ROWS (1 << 19) // a few columns this long overflow a core's share of L3

#if GROUP == 1
#define LANE 0u
#define SYNC()
#else
#define LANE ((uint)get_local_id(0))
#define SYNC() barrier(CLK_LOCAL_MEM_FENCE)
#endif

// A CPU overlaps cache misses only if it is told of them ahead; a GPU has other work-items to run.
#if ON_CPU && GROUP == 1
#define FETCH(address) __builtin_prefetch((const void *)(size_t)(address))
#else
#define FETCH(address)
#endif

// A GPU keeps an array in registers only if the loops that index it are unrolled.
#pragma clang diagnostic ignored "-Wpass-failed" // Oclgrind says so where it cannot, despite -w
#if ON_CPU
#define UNROLLED
#else
#define UNROLLED _Pragma("unroll")
#endif

// How many of `count` rows are in this tile.
#define TILE_ROWS(count) min(sub_sat((uint)(count), (TILE_NUMBER * TILE)), (uint)TILE)

// Loops over this work-item's share of `count` rows, with `item` counting from 0.
#if GROUP == 1
#define FOR_ROWS(item, row, count)                                                                 \
    for (size_t item = 0, row = TILE_NUMBER * TILE, items_ = TILE_ROWS(count); item < items_;      \
         item++, row++)
#else
#define FOR_ROWS(item, row, count)                                                                 \
    UNROLLED                                                                                       \
    for (uint item = 0, row = TILE_NUMBER * TILE + LANE; item < ITEMS; item++, row += GROUP)       \
        if (row < (count))
#endif

// A value of an array of 4- or 8-byte integers; with width 0, the index itself.
INLINE long load(__global const void *array, uint width, size_t index) {
    return width == 4   ? ((__global const int *)array)[index]
           : width == 8 ? ((__global const long *)array)[index]
                        : (long)index;
}

// Compiles a statement once for each such width, so that its loops do not ask which it is.
#define FOR_WIDTH(known, width, statement)                                                         \
    do {                                                                                           \
        if ((width) == 8) {                                                                        \
            const uint known = 8;                                                                  \
            statement;                                                                             \
        } else if ((width) == 4) {                                                                 \
            const uint known = 4;                                                                  \
            statement;                                                                             \
        } else {                                                                                   \
            const uint known = 0;                                                                  \
            statement;                                                                             \
        }                                                                                          \
    } while (0)

INLINE void load_rows_of(uint count, __global const void *array, uint width,
                         __global const word *listed, long *values) {
    FOR_ROWS (item, row, listed ? count : 0)
        values[item] = load(array, width, listed[row]);
    FOR_ROWS (item, row, listed ? 0 : count)
        values[item] = load(array, width, row);
}

// A work-item's values of such an array: at the `listed` rows, or with no list at its own.
INLINE void load_rows(uint count, __global const void *array, uint width,
                      __global const word *listed, long *values) {
    FOR_WIDTH(known, width, load_rows_of(count, array, known, listed, values));
}

#if GROUP == 1
typedef uint __attribute__((may_alias)) any_4_bytes;
typedef ulong __attribute__((may_alias, aligned(1))) any_8_bytes;
typedef uint16 __attribute__((may_alias, aligned(4))) any_line;

// Copies whole 32-bit words. Those of a long column, which will not be read while they are cached,
// are streamed past the cache, so that their lines need not be read first. The locked instruction
// with which a driver's thread reports its work done makes them visible.
INLINE void put_bytes(__global void *out, const void *values, size_t bytes, uint column_rows) {
    __global any_4_bytes *const to = out;
    const any_4_bytes *const from = values;
    size_t i = 0;
#if ON_CPU
    if (column_rows > STREAMED_ROWS) {
        for (; i < bytes / 4 && (size_t)(to + i) % 64; i++)
            to[i] = from[i];
        for (; i + 16 <= bytes / 4; i += 16)
            __builtin_nontemporal_store(*(const any_line *)(from + i), (__global uint16 *)(to + i));
    }
#endif
    for (; i < bytes / 4; i++)
        to[i] = from[i];
}

// Stores a work-item's values at its rows.
#define STORE_ROWS(count, values, out)                                                             \
    put_bytes((out) + TILE_NUMBER * TILE, values, TILE_ROWS(count) * sizeof *(out), count)
#else
#define STORE_ROWS(count, values, out)                                                             \
    do {                                                                                           \
        FOR_ROWS (item, row, count)                                                                \
            (out)[row] = (values)[item];                                                           \
    } while (0)
#endif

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
