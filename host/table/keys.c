#include "table/keys.h"

#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "runtime/basics.h"
#include "table/evaluate.h"

enum { MORSEL_ROWS = 1 << 14, SHORT_TEXT = 7 };

// Set in the word of a text too long to be its own word, and in no other text's.
#define HASHED_TEXT (INT64_C(1) << 62)

typedef struct {
    int64_t low, high;
} range;

typedef struct {
    const jb_condition *equalities;
    enum { AS_IS, PACKED, HASHED } layout;
    range ranges[JB_MAX_TERMS];
    int shifts[JB_MAX_TERMS];
    size_t width;

    // The side being read.
    jb_side side;
    range *seen; // for each worker and part
    void *words;
    uint8_t *usable;
    atomic_bool any_hashed_text;
} encoder;

bool jb_nulls_match(const jb_term *term) {
    return term->op == JB_NULL_SAFE_EQUAL && term->operands[0].column->valid &&
           term->operands[1].column->valid;
}

static int64_t text_word(jb_text text) {
    if (text.length > SHORT_TEXT)
        return (int64_t)(XXH3_64bits(text.bytes, text.length) >> 2) | HASHED_TEXT;
    uint64_t word = 0;
    for (size_t i = 0; i < text.length; i++)
        word = word << 8 | (unsigned char)text.bytes[i];
    return (int64_t)(word << 3 | text.length);
}

// Loads one part of the key, and clears `usable` for the rows that it keeps from matching.
static void load_part(encoder *e, const jb_term *term, size_t first, size_t count,
                      jb_operand_batch *part, uint8_t *usable) {
    jb_load_operand(part, term, e->side, (jb_row_set){.first = first}, count);
    const jb_column *const column = term->operands[e->side].column;
    if (column->kind == JB_TEXT) {
        int64_t all = 0;
        for (size_t i = 0; i < count; i++)
            all |= part->words[i] = text_word(jb_text_of(column, part->words[i]));
        if (all & HASHED_TEXT && !e->any_hashed_text)
            e->any_hashed_text = true;
    }
    const __int128 shift = e->side == JB_RIGHT ? jb_term_shift(term) : 0;
    for (size_t i = 0; shift && i < count; i++) {
        const __int128 moved = part->words[i] + shift;
        part->words[i] = (int64_t)moved;
        usable[i] &= !part->valid[i] | (moved == part->words[i]);
    }
    if (!jb_nulls_match(term))
        for (size_t i = 0; i < count; i++)
            usable[i] &= part->valid[i];
}

static void measure_morsel(void *context, size_t begin, size_t end, size_t worker) {
    encoder *const e = context;
    for (size_t t = 0; t < e->equalities->count; t++) {
        range seen = e->seen[worker * JB_MAX_TERMS + t];
        for (size_t first = begin; first < end; first += JB_EVALUATED_ROWS) {
            const size_t count = jb_min(end - first, JB_EVALUATED_ROWS);
            jb_operand_batch part;
            uint8_t usable[JB_EVALUATED_ROWS] = {0};
            load_part(e, &e->equalities->terms[t], first, count, &part, usable);
            for (size_t i = 0; i < count; i++) {
                seen.low = (part.valid[i] & (part.words[i] < seen.low)) ? part.words[i] : seen.low;
                seen.high =
                    (part.valid[i] & (part.words[i] > seen.high)) ? part.words[i] : seen.high;
            }
        }
        e->seen[worker * JB_MAX_TERMS + t] = seen;
    }
}

// Packs if the ranges of the first `rows` rows of each side fit in a word, and else hashes.
static void measure(encoder *e, size_t rows, const jb_scope *scope, jb_pool *pool) {
    const size_t threads = jb_pool_threads(pool);
    for (size_t i = 0; i < threads * JB_MAX_TERMS; i++)
        e->seen[i] = (range){INT64_MAX, INT64_MIN};
    for (e->side = JB_LEFT; e->side <= JB_RIGHT; e->side++)
        jb_parallel(pool, jb_min(rows, scope->tables[e->side]->rows), MORSEL_ROWS, measure_morsel,
                    e);
    int bits = 0;
    for (size_t t = 0; t < e->equalities->count; t++) {
        range all = e->seen[t];
        for (size_t worker = 1; worker < threads; worker++) {
            const range seen = e->seen[worker * JB_MAX_TERMS + t];
            all = (range){seen.low < all.low ? seen.low : all.low,
                          seen.high > all.high ? seen.high : all.high};
        }
        e->ranges[t] = all = all.low <= all.high ? all : (range){0, 0};
        e->shifts[t] = bits % 64;
        // NULL takes the code after the last value's.
        for (__int128 last =
                 (__int128)all.high - all.low + jb_nulls_match(&e->equalities->terms[t]);
             last; last >>= 1)
            bits++;
    }
    e->layout = bits <= 64 ? PACKED : HASHED;
    e->width = bits <= 32 ? 4 : 8;
}

static void add_part(const encoder *e, size_t t, const jb_operand_batch *part, size_t count,
                     uint64_t *restrict words) {
    const uint64_t low = (uint64_t)e->ranges[t].low;
    const uint64_t null = (uint64_t)e->ranges[t].high - low + 1;
    const int shift = e->shifts[t];
    if (e->layout == AS_IS)
        memcpy(words, part->words, count * sizeof *words);
    else if (e->layout == PACKED)
        for (size_t i = 0; i < count; i++)
            words[i] |= (part->valid[i] ? (uint64_t)part->words[i] - low : null) << shift;
    else
        for (size_t i = 0; i < count; i++) {
            const uint64_t value = part->valid[i] ? (uint64_t)part->words[i] : null;
            words[i] = XXH3_64bits_withSeed(&value, sizeof value, words[i]);
        }
}

static void encode_morsel(void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    encoder *const e = context;
    for (size_t first = begin; first < end; first += JB_EVALUATED_ROWS) {
        const size_t count = jb_min(end - first, JB_EVALUATED_ROWS);
        uint64_t words[JB_EVALUATED_ROWS] = {0};
        uint8_t usable[JB_EVALUATED_ROWS];
        memset(usable, 1, count);
        for (size_t t = 0; t < e->equalities->count; t++) {
            jb_operand_batch part;
            load_part(e, &e->equalities->terms[t], first, count, &part, usable);
            add_part(e, t, &part, count, words);
        }
        if (e->usable)
            memcpy(e->usable + first, usable, count);
        if (e->width == 8)
            memcpy((uint64_t *)e->words + first, words, count * sizeof *words);
        else
            for (size_t i = 0; i < count; i++)
                ((uint32_t *)e->words)[first + i] = (uint32_t)words[i];
    }
}

static bool encode_side(jb_keys *keys, encoder *e, const jb_scope *scope, jb_pool *pool) {
    const size_t rows = scope->tables[e->side]->rows;
    bool all_usable = true;
    for (size_t t = 0; t < e->equalities->count; t++) {
        const jb_term *const term = &e->equalities->terms[t];
        all_usable &= !term->operands[e->side].column->valid && !jb_term_shift(term);
    }
    e->usable = NULL;
    e->any_hashed_text = false;
    JB_TRY(e->words = jb_allocate(scope->arena, rows * e->width, scope->error));
    JB_TRY(all_usable || (e->usable = jb_allocate(scope->arena, rows, scope->error)));
    jb_parallel(pool, rows, MORSEL_ROWS, encode_morsel, e);
    keys->words[e->side] = (jb_array){e->words, e->width};
    keys->usable[e->side] = e->usable;
    return true;
}

bool jb_keys_are_plain(const jb_condition *equalities) {
    const jb_term *const term = equalities->terms;
    return equalities->count == 1 && term->domain == JB_INT64 && !jb_term_shift(term) &&
           !jb_nulls_match(term);
}

bool jb_encode_keys(jb_keys *keys, const jb_condition *equalities, const jb_scope *scope,
                    jb_pool *pool) {
    if (jb_keys_are_plain(equalities)) {
        for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++) {
            const jb_column *const column = equalities->terms[0].operands[side].column;
            keys->words[side] = (jb_array){column->values, jb_kind_width(column->kind)};
            keys->usable[side] = column->valid;
        }
        keys->exact = true;
        return true;
    }
    encoder e = {.equalities = equalities, .layout = AS_IS, .width = 8};
    if (equalities->count > 1 || jb_nulls_match(equalities->terms)) {
        const size_t ranges = jb_pool_threads(pool) * JB_MAX_TERMS;
        JB_TRY(e.seen = jb_allocate(scope->arena, ranges * sizeof *e.seen, scope->error));
        // A few rows are usually enough to show that the parts are too wide to pack.
        measure(&e, JB_EVALUATED_ROWS, scope, pool);
        if (e.layout == PACKED)
            measure(&e, SIZE_MAX, scope, pool);
    }
    // Texts are compared exactly as long as one side has only short ones.
    bool hashed_text_on_both = true;
    for (e.side = JB_LEFT; e.side <= JB_RIGHT; e.side++) {
        JB_TRY(encode_side(keys, &e, scope, pool));
        hashed_text_on_both &= e.any_hashed_text;
    }
    keys->exact = e.layout != HASHED && !hashed_text_on_both;
    return true;
}
