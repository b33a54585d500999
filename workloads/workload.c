// A row's key is made in three steps.
//
//   id    which key it is. The right side has ids below `distinct`; left rows that must not match
//         take theirs from the next `distinct`.
//   code  an unsigned number that orders as the key will: id + 1, or for sparse keys a permutation
//         of all words applied to the id. Sorted tables sort these.
//   key   the code in the key columns: see keys.h.
#include "workloads/workload.h"

#include <string.h>

#include "runtime/basics.h"
#include "table/condition.h"
#include "workloads/keys.h"
#include "workloads/random.h"
#include "workloads/select.h"
#include "workloads/sort.h"

enum { MORSEL_ROWS = 1 << 16, BAND_REACH = 2 };

// Streams of random numbers. The first two are the sides' rows.
enum { STREAM_SHUFFLE = 2, STREAM_RANKS, STREAM_SPARSE };

// What the four words of a row's first draw are for. Further payloads take further draws.
enum { DRAW_KEY, DRAW_CHANCES, DRAW_PAYLOAD, FIRST_RETRY = 1 << 16 };

typedef struct {
    const jb_workload *workload;
    size_t part, parts;
    size_t distinct;
    int code_bits;
    jb_key_layout layout;
    jb_permutation shuffle;

    // The side being made.
    jb_side side;
    jb_table *table;
    size_t first;   // the row that the table starts with
    size_t choices; // the keys that it draws from
    jb_zipf zipf;
    jb_permutation ranks; // scatters the hot keys among the others
    uint64_t *codes;      // when sorting

    // A skewed right side lacks some ids. These are flags while it is made, and then a list.
    atomic_uchar *present;
    uint32_t *present_ids;
} generator;

static size_t distinct_keys(const jb_workload *workload) {
    return jb_max(jb_divide_up(workload->rows[JB_RIGHT], workload->dups), 1);
}

static size_t word_bytes(const jb_workload *workload) {
    return workload->key_type == JB_KEY_INT32 ? 4 : 8;
}

const char *jb_workload_obstacle(const jb_workload *workload) {
    if (workload->key_type == JB_KEY_INT32 && 2 * distinct_keys(workload) > INT32_MAX)
        return "int32 keys allow under 2^30 distinct right keys";
    if (workload->condition == JB_ON_RESIDUAL && !workload->payloads)
        return "equal+residual compares the payloads, so it needs one";
    if (workload->right_dropped > 0 && !workload->payloads)
        return "--right-keep filters by the payload, so it needs one";
    if (workload->condition == JB_ON_BAND && workload->key_type == JB_KEY_STRING)
        return "a band needs integer keys";
    return NULL;
}

size_t jb_workload_bytes(const jb_workload *workload) {
    const size_t key = word_bytes(workload) + (workload->nulls > 0) +
                       (workload->key_type == JB_KEY_STRING ? 16 : 0);
    return (workload->rows[JB_LEFT] + workload->rows[JB_RIGHT]) *
           (workload->key_columns * key + workload->payloads * word_bytes(workload));
}

static jb_random stream_of(const generator *g, uint64_t stream) {
    return (jb_random){g->workload->seed, stream};
}

static bool happens(uint32_t bits, double chance) {
    return bits < chance * 0x1p32;
}

// The steps below each take a batch of rows, in loops short enough for several rows' long chains of
// arithmetic to overlap.

// Which of its `choices` each row takes.
static void choose(const generator *g, size_t first, size_t count, const philox4x64_ctr_t *draws,
                   uint64_t *restrict values) {
    if (g->workload->zipf[g->side] == 0) {
        for (size_t i = 0; i < count; i++)
            values[i] = jb_below(draws[i].v[DRAW_KEY], g->choices);
        return;
    }
    for (size_t i = 0; i < count; i++)
        values[i] = draws[i].v[DRAW_KEY];
    jb_zipf_ranks(&g->zipf, values, count);
    for (size_t i = 0; i < count; i++)
        for (uint64_t attempt = FIRST_RETRY; values[i] == JB_REJECTED; attempt++) {
            values[i] = jb_draw(stream_of(g, g->side), first + i, attempt).v[DRAW_KEY];
            jb_zipf_ranks(&g->zipf, &values[i], 1);
        }
    jb_permute_all(&g->ranks, values, count);
}

static void draw_ids(const generator *g, size_t first, size_t count, const philox4x64_ctr_t *draws,
                     uint64_t *restrict ids) {
    const jb_workload *const w = g->workload;
    if (g->side == JB_LEFT) {
        choose(g, first, count, draws, ids);
        for (size_t i = 0; g->present_ids && i < count; i++)
            ids[i] = g->present_ids[ids[i]];
        for (size_t i = 0; w->match < 1 && i < count; i++)
            ids[i] += !happens((uint32_t)draws[i].v[DRAW_CHANCES], w->match) * g->distinct;
    } else if (w->zipf[JB_RIGHT] > 0) {
        choose(g, first, count, draws, ids);
        for (size_t i = 0; i < count; i++)
            if (!atomic_load_explicit(&g->present[ids[i]], memory_order_relaxed))
                atomic_store_explicit(&g->present[ids[i]], 1, memory_order_relaxed);
    } else {
        for (size_t i = 0; i < count; i++)
            ids[i] = first + i;
        jb_permute_all(&g->shuffle, ids, count);
        for (size_t i = 0; w->dups > 1 && i < count; i++)
            ids[i] /= w->dups;
    }
}

static void draw_codes(const generator *g, size_t first, size_t count,
                       philox4x64_ctr_t *restrict draws, uint64_t *restrict codes) {
    jb_draw_all(stream_of(g, g->side), first, 0, count, draws);
    draw_ids(g, first, count, draws, codes);
    if (g->workload->keys == JB_KEYS_SPARSE)
        jb_permute_all(&g->layout.sparse, codes, count);
    else
        for (size_t i = 0; i < count; i++)
            codes[i]++;
}

static void store_nulls_and_payloads(const generator *g, size_t first, size_t count,
                                     philox4x64_ctr_t *restrict draws) {
    const jb_workload w = *g->workload;
    const size_t row = g->first + first;
    const jb_column *const columns = g->table->columns;
    for (size_t key = 0; w.nulls > 0 && key < w.key_columns; key++) {
        uint8_t *const valid = memset(columns[key].valid + first, 1, count);
        // Rows take their NULL in each column by turns.
        for (size_t i = (key + w.key_columns - row % w.key_columns) % w.key_columns; i < count;
             i += w.key_columns)
            valid[i] = !happens((uint32_t)(draws[i].v[DRAW_CHANCES] >> 32), w.nulls);
    }
    for (size_t payload = 0, word = DRAW_PAYLOAD; payload < w.payloads; payload++, word++) {
        if (word % 4 == 0)
            jb_draw_all(stream_of(g, g->side), row, word / 4, count, draws);
        uint64_t words[JB_CODE_BATCH];
        for (size_t i = 0; i < count; i++)
            words[i] = draws[i].v[word % 4];
        jb_store_words(&columns[w.key_columns + payload], first, count, words);
    }
}

static void codes_of(const void *context, size_t first, size_t count, uint64_t *codes) {
    philox4x64_ctr_t draws[JB_CODE_BATCH];
    draw_codes(context, first, count, draws, codes);
}

static void draw_rows(void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const generator *const g = context;
    philox4x64_ctr_t draws[JB_CODE_BATCH];
    uint64_t codes[JB_CODE_BATCH];
    for (size_t first = begin; first < end; first += JB_CODE_BATCH) {
        const size_t count = jb_min(end - first, JB_CODE_BATCH);
        draw_codes(g, g->first + first, count, draws, codes);
        if (g->codes)
            memcpy(g->codes + first, codes, count * sizeof *codes);
        else
            jb_store_keys(&g->layout, g->table->columns, first, count, codes);
        store_nulls_and_payloads(g, first, count, draws);
    }
}

// Drawing a skewed right row marks its id as present.
static void mark_ids(void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    uint64_t codes[JB_CODE_BATCH];
    for (size_t first = begin; first < end; first += JB_CODE_BATCH)
        codes_of(context, first, jb_min(end - first, JB_CODE_BATCH), codes);
}

static void store_sorted_keys(void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const generator *const g = context;
    for (size_t first = begin; first < end; first += JB_CODE_BATCH)
        jb_store_keys(&g->layout, g->table->columns, first, jb_min(end - first, JB_CODE_BATCH),
                      g->codes + first);
}

// key, key2, key3, ...
static const char *column_name(const char *stem, size_t index, jb_arena *arena, jb_error *error) {
    return index ? jb_format(arena, error, "%s%zu", stem, index + 1) : stem;
}

static bool make_columns(const generator *g, jb_error *error) {
    const jb_workload *const w = g->workload;
    jb_table *const table = g->table;
    jb_arena *const arena = &table->arena;
    table->name = g->side == JB_LEFT ? "the left table" : "the right table";
    table->column_count = w->key_columns + w->payloads;
    JB_TRY(table->columns = jb_allocate(arena, table->column_count * sizeof(jb_column), error));
    for (size_t i = 0; i < table->column_count; i++) {
        const bool key = i < w->key_columns, text = key && w->key_type == JB_KEY_STRING;
        table->columns[i] = (jb_column){
            .name =
                column_name(key ? "key" : "payload", key ? i : i - w->key_columns, arena, error),
            .kind = text                 ? JB_TEXT
                    : word_bytes(w) == 4 ? JB_INT32
                                         : JB_INT64,
            .values = jb_allocate(arena, table->rows * word_bytes(w), error),
            .valid = key && w->nulls > 0 ? jb_allocate(arena, table->rows, error) : NULL,
            .heap =
                text ? jb_allocate(arena, table->rows * jb_key_digits(&g->layout), error) : NULL,
        };
    }
    return !jb_failed(error);
}

static bool make_side(generator *g, jb_pool *pool, jb_arena *scratch, jb_error *error) {
    const size_t all = g->workload->rows[g->side];
    const jb_slice slice = jb_slice_of(all, g->part, g->parts);
    const size_t rows = g->table->rows = slice.count;
    g->first = slice.first;
    JB_TRY(make_columns(g, error));
    if (g->workload->zipf[g->side] > 0)
        jb_zipf_init(&g->zipf, g->choices, g->workload->zipf[g->side]);
    // The sides' hot keys differ, or their product would swamp everything else.
    g->ranks =
        jb_permutation_of((jb_random){g->workload->seed + g->side, STREAM_RANKS}, g->choices - 1);
    if (g->workload->sorted) // the codes wait in the key column, if they fit
        JB_TRY(g->codes = word_bytes(g->workload) == sizeof *g->codes
                              ? g->table->columns[0].values
                              : jb_allocate(scratch, rows * sizeof *g->codes, error));
    jb_parallel(pool, rows, MORSEL_ROWS, draw_rows, g);
    if (g->side == JB_RIGHT && g->present && rows < all)
        jb_parallel(pool, all, MORSEL_ROWS, mark_ids, g);
    if (!g->workload->sorted)
        return true;
    const jb_code_source source = {codes_of, g, all, g->code_bits};
    uint64_t *const sorted = jb_allocate(scratch, rows * sizeof *sorted, error);
    JB_TRY(sorted && (rows == all ? jb_sort_codes(sorted, g->codes, rows, g->code_bits, pool, error)
                                  : jb_select_codes(sorted, &source, slice, pool, error)));
    g->codes = sorted;
    jb_parallel(pool, rows, MORSEL_ROWS, store_sorted_keys, g);
    return true;
}

static bool make_sides(generator *g, jb_table tables[2], jb_pool *pool, jb_arena *scratch,
                       jb_error *error) {
    const bool skewed = g->workload->zipf[JB_RIGHT] > 0 && g->workload->rows[JB_RIGHT];
    g->side = JB_RIGHT;
    g->table = &tables[JB_RIGHT];
    g->choices = g->distinct;
    JB_TRY(!skewed || (g->present = jb_allocate_zeroed(scratch, g->distinct, error)));
    JB_TRY(make_side(g, pool, scratch, error));
    if (skewed) {
        JB_TRY(g->present_ids = jb_allocate(scratch, g->distinct * sizeof(uint32_t), error));
        g->choices = 0;
        for (uint32_t id = 0; id < g->distinct; id++)
            if (g->present[id])
                g->present_ids[g->choices++] = id;
    }
    g->side = JB_LEFT;
    g->table = &tables[JB_LEFT];
    return make_side(g, pool, scratch, error);
}

bool jb_generate(jb_table tables[2], const jb_workload *workload, jb_pool *pool, jb_error *error) {
    return jb_generate_slice(tables, workload, 0, 1, pool, error);
}

bool jb_generate_slice(jb_table tables[2], const jb_workload *workload, size_t part, size_t parts,
                       jb_pool *pool, jb_error *error) {
    const char *const obstacle = jb_workload_obstacle(workload);
    if (obstacle)
        return JB_FAIL(error, "%s", obstacle);
    generator g = {
        .workload = workload, .part = part, .parts = parts, .distinct = distinct_keys(workload)};
    const int word_bits = 8 * (int)word_bytes(workload);
    g.code_bits = workload->keys == JB_KEYS_SPARSE ? word_bits : jb_bit_length(2 * g.distinct);
    g.layout = (jb_key_layout){
        .workload = workload,
        .word_bits = word_bits,
        .field_bits = (int)jb_divide_up((size_t)g.code_bits, workload->key_columns),
        .sparse = jb_permutation_of(stream_of(&g, STREAM_SPARSE), UINT64_MAX >> (64 - word_bits))};
    g.shuffle =
        jb_permutation_of(stream_of(&g, STREAM_SHUFFLE), jb_max(workload->rows[JB_RIGHT], 1) - 1);
    jb_arena scratch = {0};
    const bool made = make_sides(&g, tables, pool, &scratch, error);
    jb_arena_release(&scratch);
    return made;
}

static const char *spanning_terms(const jb_workload *workload, jb_arena *arena, jb_error *error) {
    if (workload->condition == JB_ON_BAND)
        return jb_format(arena, error, "l.key between r.key - %d and r.key + %d", BAND_REACH,
                         BAND_REACH);
    if (workload->condition == JB_ON_LESS)
        return "l.key < r.key";
    const char *text = "l.key = r.key";
    for (size_t i = 2; text && i <= workload->key_columns; i++)
        text = jb_format(arena, error, "%s and l.key%zu = r.key%zu", text, i, i);
    return text && workload->condition == JB_ON_RESIDUAL
               ? jb_format(arena, error, "%s and l.payload < r.payload", text)
               : text;
}

const char *jb_workload_condition(const jb_workload *workload, jb_arena *arena, jb_error *error) {
    const char *const text = spanning_terms(workload, arena, error);
    if (!text || workload->right_dropped == 0)
        return text;
    // Payloads are uniform over their signed type.
    const double range = word_bytes(workload) == 4 ? 0x1p32 : 0x1p64;
    return jb_format(arena, error, "%s and r.payload < %lld", text,
                     (long long)((0.5 - workload->right_dropped) * range));
}
