#include "mpi/split.h"

#include <string.h>

#include "kernels/cpu/mask.h"

// A block's keys, bins and one of its columns stay in L2 together. Its list has room to overrun.
enum { BLOCK_ROWS = 1 << 13, LIST_ROWS = BLOCK_ROWS + JB_OVERRUN };

// Up to this many bins, a pass of vectors for each beats one pass of scalar counting.
enum { MOST_VECTOR_BINS = 12 };

enum { LINE_WORDS = JB_CACHE_LINE / sizeof(int64_t) };

typedef struct {
    size_t count;
    _Alignas(64) uint32_t rows[LIST_ROWS + JB_BATCH], bins[LIST_ROWS + JB_BATCH];
} block;

static const jb_kernels *kernels_of(const jb_split *split, size_t width) {
    return jb_kernels_for(split->job->execution->backend.isa, width);
}

static void add_batch(const jb_split *split, block *b, jb_slice rows, const jb_key_batch *keys) {
    const uint16_t *const bin_of_slot = split->bin_of_slot;
    const int bits = split->slot_bits;
    uint32_t *restrict bins = b->bins + b->count, *restrict numbers = b->rows + b->count;
    const size_t usable = jb_mask_count(&keys->usable);
    if (usable < rows.count && !split->keeps_unusable) {
        JB_FOR_EACH_ROW (i, &keys->usable) {
            *bins++ = bin_of_slot ? bin_of_slot[jb_slot_of(keys->words.words[i], bits)] : 0;
            *numbers++ = (uint32_t)(rows.first + i);
        }
        b->count += usable;
        return;
    }
    kernels_of(split, sizeof *numbers)->sequence(numbers, rows.first, rows.count);
    for (size_t line = 0; line < rows.count; line += LINE_WORDS) {
        __builtin_prefetch(keys->ahead + line * sizeof(int64_t));
        uint32_t found[LINE_WORDS] = {0}; // loads first, so that none waits for a store
        for (size_t i = 0; bin_of_slot && i < LINE_WORDS; i++)
            found[i] = bin_of_slot[jb_slot_of(keys->words.words[line + i], bits)];
        memcpy(bins + line, found, sizeof found);
    }
    const jb_mask unusable = jb_mask_not(&keys->usable, rows.count);
    JB_FOR_EACH_ROW (i, &unusable)
        bins[i] = (uint32_t)split->bins - 1;
    b->count += rows.count;
}

static void list_by_vectors(const jb_split *split, const block *b, uint32_t *list,
                            uint32_t *counts) {
    const jb_kernels *const kernels = kernels_of(split, sizeof *list);
    for (uint32_t bin = 0, listed = 0; bin < split->bins; bin++) {
        const uint32_t before = listed;
        for (size_t first = 0; first < b->count && listed < b->count; first += JB_BATCH) {
            const size_t count = jb_min(b->count - first, JB_BATCH);
            jb_mask in_bin = jb_mask_of_bytes(NULL, count, 1);
            if (kernels->within(in_bin.bits, b->bins + first, jb_round_up(count, 64), bin, 0))
                listed += kernels->compress(list + listed, b->rows + first, &in_bin, count);
        }
        counts[bin] = listed - before;
    }
}

static void list_by_counting(const jb_split *split, const block *b, uint32_t *list,
                             uint32_t *counts) {
    uint32_t places[split->bins];
    memset(counts, 0, sizeof places);
    for (size_t i = 0; i < b->count; i++)
        counts[b->bins[i]]++;
    for (uint32_t bin = 0, place = 0; bin < split->bins; place += counts[bin++])
        places[bin] = place;
    for (size_t i = 0; i < b->count; i++)
        list[places[b->bins[i]]++] = b->rows[i];
}

static void list_block(void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    jb_split *const split = context;
    const size_t index = begin / BLOCK_ROWS;
    size_t pruned = 0;
    jb_key_batch keys = {0};
    block b;
    b.count = 0;
    for (size_t first = begin; first < end; first += JB_BATCH) {
        const jb_slice rows = {first, jb_min(end - first, JB_BATCH)};
        jb_read_keys(split->job, split->side, rows, &keys);
        add_batch(split, &b, rows, &keys);
        pruned += keys.pruned;
    }
    split->pruned += pruned;
    (split->bins <= MOST_VECTOR_BINS ? list_by_vectors : list_by_counting)(
        split, &b, split->rows + index * LIST_ROWS, split->starts + (index + 1) * split->bins);
}

bool jb_split_rows(jb_split *split) {
    const jb_slices *const s = &split->job->slices;
    const size_t rows = s->own[split->side].rows, blocks = jb_divide_up(rows, BLOCK_ROWS),
                 bins = split->bins;
    jb_arena *const arena = &split->arena;
    split->counts = jb_allocate(arena, bins * sizeof *split->counts, s->error);
    split->rows = jb_allocate(arena, blocks * LIST_ROWS * sizeof *split->rows, s->error);
    split->starts = jb_allocate_zeroed(arena, (blocks + 1) * bins * sizeof(uint32_t), s->error);
    JB_TRY(split->counts && split->rows && split->starts);
    jb_parallel(s->pool, rows, BLOCK_ROWS, list_block, split);
    for (size_t i = 0; i < blocks * bins; i++)
        split->starts[i + bins] += split->starts[i];
    for (size_t bin = 0; bin < bins; bin++)
        split->counts[bin] = split->starts[blocks * bins + bin];
    split->job->execution->profile.pruned_rows += split->pruned;
    return true;
}

static inline void copy_rows(char *out, const char *column, size_t width, const uint32_t *rows,
                             size_t count) {
    for (size_t i = 0; i < count; i++)
        memcpy(out + i * width, column + rows[i] * width, width);
}

// Whole cache lines of words go past the caches.
static void gather(const jb_split *split, char *out, const char *column, size_t width,
                   const uint32_t *rows, size_t count) {
    if (width == 1) {
        copy_rows(out, column, 1, rows, count);
    } else if (width == 2 * sizeof(int64_t)) {
        copy_rows(out, column, 2 * sizeof(int64_t), rows, count);
    } else if (width != sizeof(int32_t) && width != sizeof(int64_t)) {
        copy_rows(out, column, width, rows, count);
    } else {
        const size_t head = jb_min(-(uintptr_t)out % JB_CACHE_LINE / width, count),
                     tail = count - (count - head) % JB_LINE_ROWS;
        copy_rows(out, column, width, rows, head);
        kernels_of(split, width)
            ->gather_out(out + head * width, column, width, rows + head, tail - head);
        copy_rows(out + tail * width, column, width, rows + tail, count - tail);
    }
}

typedef struct {
    const jb_split *split;
    const jb_destination *destinations;
    jb_arrays from;
} moving;

static void move_block(void *context, size_t begin, size_t end, size_t worker) {
    (void)end, (void)worker;
    const moving *const m = context;
    const size_t index = begin / BLOCK_ROWS, bins = m->split->bins;
    const uint32_t *const starts = m->split->starts + index * bins;
    for (size_t i = 0; i < m->from.count; i++) {
        const uint32_t *rows = m->split->rows + index * LIST_ROWS;
        const size_t width = m->from.of[i].width;
        for (size_t bin = 0; bin < bins; bin++) {
            const jb_destination to = m->destinations[bin];
            const size_t count = starts[bins + bin] - starts[bin];
            if (to.arrays && count)
                gather(m->split, to.arrays->of[i].data + (to.first + starts[bin]) * width,
                       m->from.of[i].data, width, rows, count);
            rows += count;
        }
    }
}

void jb_move_rows(const jb_split *split, const jb_destination *destinations) {
    const jb_slices *const s = &split->job->slices;
    const jb_table *const own = &s->own[split->side];
    jb_parallel(s->pool, own->rows, BLOCK_ROWS, move_block,
                &(moving){split, destinations, jb_arrays_of(s, own)});
    atomic_thread_fence(memory_order_seq_cst); // other processes read what was streamed
}

bool jb_table_for_bin(jb_split *split, size_t bin, jb_table *table, jb_destination *destination) {
    jb_slices *const s = &split->job->slices;
    jb_arrays *const arrays = jb_allocate(&split->arena, sizeof *arrays, s->error);
    JB_TRY(arrays && jb_table_like(s, table, &s->own[split->side], split->counts[bin], &s->arena));
    *arrays = jb_arrays_of(s, table);
    *destination = (jb_destination){arrays, 0};
    return true;
}
