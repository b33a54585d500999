// Passes over all the codes narrow down the slice's first and last one, a digit at a time. A last
// pass keeps the codes between those bounds. Copies of a bound are only counted, so a hot key takes
// no room.
#include "workloads/select.h"

#include <string.h>

#include "runtime/basics.h"
#include "workloads/sort.h"

enum { DIGIT_BITS = 12, DIGITS = 1 << DIGIT_BITS, MORSEL_CODES = 1 << 16 };

// Narrowing ends when a bound lets in no more than this share of the slice from beyond it.
enum { SPARE_SHARE = 16 };

typedef struct {
    const jb_code_source *source;
    int unknown_bits, digit_bits;
    uint64_t bounds[2];            // their known bits
    size_t places[2];              // among the codes that have those
    uint32_t (*counts)[2][DIGITS]; // for each worker
    uint64_t *kept;
    atomic_size_t kept_count, up_to_low;
} selection;

static void count_digits(void *context, size_t begin, size_t end, size_t worker) {
    const selection *const s = context;
    const int shift = s->unknown_bits - s->digit_bits;
    uint64_t codes[JB_CODE_BATCH];
    for (size_t first = begin; first < end; first += JB_CODE_BATCH) {
        const size_t count = jb_min(end - first, JB_CODE_BATCH);
        s->source->draw(s->source->context, first, count, codes);
        for (size_t i = 0; i < 2 * count; i++) {
            const uint64_t digit = (codes[i / 2] ^ s->bounds[i % 2]) >> shift;
            if (digit >> s->digit_bits == 0)
                s->counts[worker][i % 2][digit]++;
        }
    }
}

// Returns how many codes share the known bits of either bound.
static size_t narrow(selection *s, jb_pool *pool) {
    const size_t threads = jb_pool_threads(pool);
    s->digit_bits = s->unknown_bits < DIGIT_BITS ? s->unknown_bits : DIGIT_BITS;
    memset(s->counts, 0, threads * sizeof *s->counts);
    jb_parallel(pool, s->source->count, MORSEL_CODES, count_digits, s);
    s->unknown_bits -= s->digit_bits;
    size_t sharing = 0;
    for (size_t bound = 0; bound < 2; bound++)
        for (uint64_t digit = 0;; digit++) {
            size_t here = 0;
            for (size_t worker = 0; worker < threads; worker++)
                here += s->counts[worker][bound][digit];
            if (s->places[bound] < here) {
                s->bounds[bound] |= digit << s->unknown_bits;
                sharing += here;
                break;
            }
            s->places[bound] -= here;
        }
    return sharing;
}

static void keep_between(void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    selection *const s = context;
    uint64_t codes[JB_CODE_BATCH];
    for (size_t first = begin; first < end; first += JB_CODE_BATCH) {
        const size_t count = jb_min(end - first, JB_CODE_BATCH);
        size_t kept = 0, low = 0;
        s->source->draw(s->source->context, first, count, codes);
        for (size_t i = 0; i < count; i++) {
            const uint64_t code = codes[kept] = codes[i];
            low += code <= s->bounds[0];
            kept += (code > s->bounds[0]) & (code < s->bounds[1]);
        }
        s->up_to_low += low;
        memcpy(s->kept + atomic_fetch_add(&s->kept_count, kept), codes, kept * sizeof *codes);
    }
}

static bool select_in(jb_arena *arena, uint64_t *sorted, const jb_code_source *source,
                      jb_slice slice, jb_pool *pool, jb_error *error) {
    const size_t spare = slice.count / SPARE_SHARE, room = slice.count + spare;
    selection s = {.source = source,
                   .unknown_bits = source->bits,
                   .places = {slice.first, slice.first + slice.count - 1}};
    JB_TRY(s.counts = jb_allocate(arena, jb_pool_threads(pool) * sizeof *s.counts, error));
    JB_TRY(s.kept = jb_allocate(arena, 2 * room * sizeof *s.kept, error));
    for (size_t sharing = SIZE_MAX; sharing > spare && s.unknown_bits;)
        sharing = narrow(&s, pool);
    s.bounds[1] |= (UINT64_C(1) << s.unknown_bits) - 1;
    jb_parallel(pool, source->count, MORSEL_CODES, keep_between, &s);
    const size_t low = s.up_to_low, high = low + s.kept_count;
    JB_TRY(jb_sort_codes(s.kept + room, s.kept, high - low, source->bits, pool, error));
    for (size_t i = 0, place = slice.first; i < slice.count; i++, place++)
        sorted[i] = place < low    ? s.bounds[0]
                    : place < high ? s.kept[room + place - low]
                                   : s.bounds[1];
    return true;
}

bool jb_select_codes(uint64_t *sorted, const jb_code_source *source, jb_slice slice, jb_pool *pool,
                     jb_error *error) {
    jb_arena arena = {0};
    const bool selected = !slice.count || select_in(&arena, sorted, source, slice, pool, error);
    jb_arena_release(&arena);
    return selected;
}
