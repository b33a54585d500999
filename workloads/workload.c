// A row's key is made in three steps.
//
//   id    which key it is. The right side has ids below `distinct`; left rows that must not match
//         take theirs from the next `distinct`.
//   code  an unsigned number that orders as the key will: id + 1, or for sparse keys a permutation
//         of all words applied to the id. Sorted tables sort these.
//   key   the code's bits, dealt out to the key columns from the top, each given its shape.
#include "workloads/workload.h"

#include <stdio.h>

#include "runtime/basics.h"
#include "table/condition.h"
#include "workloads/random.h"
#include "workloads/select.h"
#include "workloads/sort.h"

enum { MORSEL_ROWS = 1 << 16, BAND_REACH = 2, LARGEST_STRIDE_BITS = 32 };

// Streams of random numbers. The first two are the sides' rows.
enum { STREAM_SHUFFLE = 2, STREAM_RANKS, STREAM_SPARSE };

// What the four words of a row's first draw are for. Further payloads take further draws.
enum { DRAW_KEY, DRAW_CHANCES, DRAW_PAYLOAD, FIRST_RETRY = 1 << 16 };

typedef struct {
    const jb_workload *workload;
    size_t part, parts;
    size_t distinct;
    int word_bits, code_bits, field_bits;
    jb_permutation sparse, shuffle;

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

// A skewed side's rank for the row, and a uniform side's choice.
static uint64_t draw_rank(const generator *g, size_t row, uint64_t bits) {
    if (g->workload->zipf[g->side] == 0)
        return jb_below(bits, g->choices);
    uint64_t rank;
    for (uint64_t attempt = FIRST_RETRY; !jb_zipf_rank(&g->zipf, bits, &rank); attempt++)
        bits = jb_draw(stream_of(g, g->side), row, attempt).v[DRAW_KEY];
    return rank;
}

static uint64_t id_of(const generator *g, size_t row, uint64_t rank, uint32_t chance) {
    const jb_workload *const w = g->workload;
    if (g->side == JB_RIGHT && w->zipf[JB_RIGHT] == 0)
        return jb_permute(&g->shuffle, row) / w->dups;
    const uint64_t choice = w->zipf[g->side] == 0 ? rank : jb_permute(&g->ranks, rank);
    if (g->side == JB_LEFT)
        return (g->present_ids ? g->present_ids[choice] : choice) +
               !happens(chance, w->match) * g->distinct;
    if (!atomic_load_explicit(&g->present[choice], memory_order_relaxed))
        atomic_store_explicit(&g->present[choice], 1, memory_order_relaxed);
    return choice;
}

// A field of the code as an unsigned key, in the same order.
static uint64_t shape_field(const generator *g, uint64_t field) {
    const int spare = g->word_bits - g->field_bits;
    if (g->workload->keys == JB_KEYS_DENSE || spare == 0)
        return field;
    if (g->workload->keys == JB_KEYS_STRIDED)
        return field << (spare - 1 < LARGEST_STRIDE_BITS ? spare - 1 : LARGEST_STRIDE_BITS);
    return field << spare | jb_permute(&g->sparse, field) >> g->field_bits;
}

static size_t text_digits(const generator *g) {
    const uint64_t largest_field = UINT64_MAX >> (64 - g->field_bits);
    return jb_divide_up((size_t)jb_bit_length(shape_field(g, largest_field)), 4);
}

static void store_word(const jb_column *column, size_t row, uint64_t word) {
    if (column->kind == JB_INT32)
        ((uint32_t *)column->values)[row] = (uint32_t)word;
    else
        ((uint64_t *)column->values)[row] = word;
}

static void store_key(const generator *g, size_t row, uint64_t code) {
    const jb_workload *const w = g->workload;
    for (size_t i = w->key_columns; i-- > 0; code >>= g->field_bits % 64) {
        const jb_column *const column = &g->table->columns[i];
        uint64_t key = shape_field(g, code & UINT64_MAX >> (64 - g->field_bits));
        if (column->kind != JB_TEXT) {
            // Sparse keys cover the signed range, and keep their order in it.
            store_word(column, row,
                       key ^ (uint64_t)(w->keys == JB_KEYS_SPARSE) << (g->word_bits - 1));
            continue;
        }
        const size_t digits = text_digits(g);
        for (size_t digit = digits; digit-- > 0; key >>= 4)
            ((char *)column->heap)[row * digits + digit] = "0123456789abcdef"[key & 15];
        store_word(column, row, (uint64_t)jb_text_reference(row * digits, digits));
    }
}

static void store_nulls_and_payloads(const generator *g, size_t place, philox4x64_ctr_t draw) {
    const jb_workload *const w = g->workload;
    const size_t row = g->first + place;
    const jb_column *const columns = g->table->columns;
    const bool null = happens((uint32_t)(draw.v[DRAW_CHANCES] >> 32), w->nulls);
    for (size_t i = 0; w->nulls > 0 && i < w->key_columns; i++)
        columns[i].valid[place] = !null | (i != row % w->key_columns);
    for (size_t i = 0, word = DRAW_PAYLOAD; i < w->payloads; i++, word++) {
        if (word % 4 == 0)
            draw = jb_draw(stream_of(g, g->side), row, word / 4);
        store_word(&columns[w->key_columns + i], place, draw.v[word % 4]);
    }
}

// Each step is a long chain of arithmetic. In loops of their own, the chains
// of several rows overlap.
static void draw_codes(const generator *g, size_t first, size_t count,
                       philox4x64_ctr_t *restrict draws, uint64_t *restrict values) {
    for (size_t i = 0; i < count; i++)
        draws[i] = jb_draw(stream_of(g, g->side), first + i, 0);
    for (size_t i = 0; i < count; i++)
        values[i] = draw_rank(g, first + i, draws[i].v[DRAW_KEY]);
    for (size_t i = 0; i < count; i++)
        values[i] = id_of(g, first + i, values[i], (uint32_t)draws[i].v[DRAW_CHANCES]);
    for (size_t i = 0; i < count; i++)
        values[i] =
            g->workload->keys == JB_KEYS_SPARSE ? jb_permute(&g->sparse, values[i]) : values[i] + 1;
}

static void codes_of(const void *context, size_t first, size_t count, uint64_t *codes) {
    philox4x64_ctr_t draws[JB_CODE_BATCH];
    draw_codes(context, first, count, draws, codes);
}

static void draw_batch(const generator *g, size_t first, size_t count) {
    philox4x64_ctr_t draws[JB_CODE_BATCH];
    uint64_t values[JB_CODE_BATCH];
    draw_codes(g, g->first + first, count, draws, values);
    for (size_t i = 0; i < count; i++) {
        if (g->codes)
            g->codes[first + i] = values[i];
        else
            store_key(g, first + i, values[i]);
        store_nulls_and_payloads(g, first + i, draws[i]);
    }
}

static void draw_rows(void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    for (size_t first = begin; first < end; first += JB_CODE_BATCH)
        draw_batch(context, first, jb_min(end - first, JB_CODE_BATCH));
}

// Drawing a skewed right row marks its id as present.
static void mark_ids(void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    uint64_t codes[JB_CODE_BATCH];
    for (size_t first = begin; first < end; first += JB_CODE_BATCH)
        codes_of(context, first, jb_min(end - first, JB_CODE_BATCH), codes);
}

static void store_keys(void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const generator *const g = context;
    for (size_t row = begin; row < end; row++)
        store_key(g, row, g->codes[row]);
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
            .heap = text ? jb_allocate(arena, table->rows * text_digits(g), error) : NULL,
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
    g->zipf = jb_zipf_of(g->choices, g->workload->zipf[g->side]);
    // The sides' hot keys differ, or their product would swamp everything else.
    g->ranks =
        jb_permutation_of((jb_random){g->workload->seed + g->side, STREAM_RANKS}, g->choices - 1);
    if (g->workload->sorted)
        JB_TRY(g->codes = jb_allocate(scratch, 2 * rows * sizeof *g->codes, error));
    jb_parallel(pool, rows, MORSEL_ROWS, draw_rows, g);
    if (g->side == JB_RIGHT && g->present && rows < all)
        jb_parallel(pool, all, MORSEL_ROWS, mark_ids, g);
    if (!g->workload->sorted)
        return true;
    const jb_code_source source = {codes_of, g, all, g->code_bits};
    JB_TRY(rows == all ? jb_sort_codes(g->codes + rows, g->codes, rows, g->code_bits, pool, error)
                       : jb_select_codes(g->codes + rows, &source, slice, pool, error));
    g->codes += rows;
    jb_parallel(pool, rows, MORSEL_ROWS, store_keys, g);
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
    generator g = {.workload = workload,
                   .part = part,
                   .parts = parts,
                   .distinct = distinct_keys(workload),
                   .word_bits = 8 * (int)word_bytes(workload)};
    g.code_bits = workload->keys == JB_KEYS_SPARSE ? g.word_bits : jb_bit_length(2 * g.distinct);
    g.field_bits = (int)jb_divide_up((size_t)g.code_bits, workload->key_columns);
    g.sparse = jb_permutation_of(stream_of(&g, STREAM_SPARSE), UINT64_MAX >> (64 - g.word_bits));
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
