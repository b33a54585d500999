#include "join/keys.h"

#include <string.h>

#include "kernels/cpu/mask.h"
#include "runtime/basics.h"
#include "table/evaluate.h"

enum { MORSEL_ROWS = 1 << 14 };

// A pass over one side.
typedef struct {
    const jb_keys *keys;
    jb_side side;
    void *out;
} pass;

bool jb_nulls_match(const jb_term *term) {
    return term->op == JB_NULL_SAFE_EQUAL && term->operands[0].column->valid &&
           term->operands[1].column->valid;
}

static bool is_plain(const jb_term *term) {
    return term->domain == JB_INT64 && !jb_term_shift(term) && !jb_nulls_match(term);
}

bool jb_keys_are_plain(const jb_condition *equalities) {
    return equalities->count == 1 && is_plain(equalities->terms);
}

// One part of the key, as 64-bit words. Those of rows with a NULL are rubbish.
static const int64_t *load_part(const jb_keys *keys, const jb_term *term, jb_side side,
                                size_t first, size_t count, jb_operand_batch *room) {
    const jb_column *const column = term->operands[side].column;
    const size_t width = jb_kind_width(column->kind);
    const void *const values = (const char *)column->values + first * width;
    if (column->kind == JB_TEXT) {
        keys->wide->text_words(room->words, (jb_texts){column->heap, values}, count);
    } else if (column->kind == JB_REAL && term->domain == JB_REAL &&
               term->operands[side].real_offset == 0) {
        keys->wide->order_reals(room->words, values, count);
    } else if (term->domain != JB_INT64 || (side == JB_RIGHT && jb_term_shift(term))) {
        jb_load_operand(room, term, side, (jb_row_set){.first = first}, count);
        const uint64_t shift = (uint64_t)jb_term_shift(term);
        for (size_t i = 0; i < count; i++)
            room->words[i] = (int64_t)((uint64_t)room->words[i] + shift);
    } else if (width == 4) {
        keys->wide->widen(room->words, values, count);
    } else {
        return values;
    }
    return room->words;
}

static const uint8_t *valid_flags(const jb_term *term, jb_side side, size_t first) {
    const uint8_t *const valid = term->operands[side].column->valid;
    return valid ? valid + first : NULL;
}

static bool is_packed(const jb_keys *keys, size_t t) {
    return keys->packed >> t & 1;
}

// Extends the worker's range of each part that may be packed.
static void measure_morsel(void *context, size_t begin, size_t end, size_t worker) {
    const pass *const p = context;
    const jb_condition *const equalities = p->keys->equalities;
    for (size_t t = 0; t < equalities->count; t++) {
        const jb_term *const term = &equalities->terms[t];
        for (size_t first = begin; is_packed(p->keys, t) && first < end; first += JB_BATCH) {
            size_t count = jb_min(end - first, JB_BATCH);
            jb_operand_batch room;
            jb_words present;
            const int64_t *words = load_part(p->keys, term, p->side, first, count, &room);
            const uint8_t *const valid = valid_flags(term, p->side, first);
            if (valid) {
                const jb_mask mask = jb_mask_of_bytes(valid, count, 1);
                memmove(room.words, words, count * sizeof *words); // a column has no padding
                count = p->keys->wide->compress(&present, room.words, &mask, count);
                words = present.words;
            }
            p->keys->wide->extend_range((jb_range *)p->out + worker * JB_MAX_TERMS + t, words,
                                        count);
        }
    }
}

static bool is_narrow(const jb_term *term) {
    return is_plain(term) && term->operands[JB_LEFT].column->kind == JB_INT32 &&
           term->operands[JB_RIGHT].column->kind == JB_INT32;
}

// A value outside the range takes the code after the last value's, and NULL the one after that.
// Returns the bits of the largest code.
static int plan_part(jb_packing *part, const jb_term *term, jb_range range) {
    if (range.low > range.high)
        range = (jb_range){0, 0};
    __int128 cap = (__int128)range.high - range.low + 1;
    const __int128 largest = is_narrow(term) ? INT32_MAX : INT64_MAX;
    if (cap > largest) { // the whole type takes no more bits, and leaves nothing outside
        range.low = (int64_t)(-largest - 1);
        cap = 2 * largest + 1;
    }
    *part = (jb_packing){.low = range.low, .cap = (uint64_t)cap};
    int bits = 0;
    for (cap += jb_nulls_match(term); cap; cap >>= 1)
        bits++;
    return bits;
}

// Of the parts that are packed so far, keeps those that fit by the build side's first `rows` rows.
static void measure(jb_keys *keys, jb_side build, size_t rows, jb_range *seen) {
    const size_t threads = jb_pool_threads(keys->pool);
    const jb_condition *const equalities = keys->equalities;
    for (size_t i = 0; i < threads * JB_MAX_TERMS; i++)
        seen[i] = JB_NO_RANGE;
    jb_parallel(keys->pool, jb_min(rows, keys->scope.tables[build]->rows), MORSEL_ROWS,
                measure_morsel, &(pass){keys, build, seen});
    int bits = 0;
    bool all_packed = true;
    for (size_t t = equalities->count; t-- > 0;) { // so that sorted rows give sorted words
        for (size_t worker = 1; worker < threads; worker++)
            seen[t] = jb_range_union(seen[t], seen[worker * JB_MAX_TERMS + t]);
        const int more = plan_part(&keys->parts[t], &equalities->terms[t], seen[t]);
        const bool packed =
            is_packed(keys, t) && bits + more <= 64 &&
            (equalities->terms[t].domain != JB_TEXT || seen[t].high < JB_HASHED_TEXT);
        keys->packed &= ~((uint64_t)!packed << t);
        keys->parts[t].shift = bits % 64;
        bits += packed ? more : 0;
        all_packed &= packed;
    }
    keys->width = all_packed && bits < 32 ? 4 : 8;
}

// Clears the flags of the rows with a NULL that cannot match, or a sum that no word can equal.
static void flag_morsel(void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const pass *const p = context;
    uint8_t *restrict const usable = p->out;
    memset(usable + begin, 1, end - begin);
    for (size_t t = 0; t < p->keys->equalities->count; t++) {
        const jb_term *const term = &p->keys->equalities->terms[t];
        const jb_column *const column = term->operands[p->side].column;
        const uint8_t *restrict const valid = jb_nulls_match(term) ? NULL : column->valid;
        const __int128 shift = p->side == JB_RIGHT ? jb_term_shift(term) : 0;
        for (size_t row = begin; valid && row < end; row++)
            usable[row] &= valid[row];
        for (size_t row = begin; shift && row < end; row++) {
            const __int128 moved = jb_integer_at(column, row) + shift;
            usable[row] &= jb_is_null(column, row) || moved == (int64_t)moved;
        }
    }
}

static bool flag_usable_rows(jb_keys *keys, jb_side side) {
    const jb_condition *const equalities = keys->equalities;
    size_t reasons = 0;
    keys->usable[side] = NULL;
    for (const jb_term *term = equalities->terms; term < equalities->terms + equalities->count;
         term++) {
        if (term->operands[side].column->valid && !jb_nulls_match(term))
            keys->usable[side] = term->operands[side].column->valid, reasons++;
        reasons += side == JB_RIGHT && jb_term_shift(term) ? 2 : 0;
    }
    if (reasons <= 1)
        return true;
    const size_t rows = keys->scope.tables[side]->rows;
    pass p = {keys, side, jb_allocate(keys->scope.arena, rows, keys->scope.error)};
    JB_TRY(keys->usable[side] = p.out);
    jb_parallel(keys->pool, rows, MORSEL_ROWS, flag_morsel, &p);
    return true;
}

bool jb_plan_keys(jb_keys *keys, const jb_condition *equalities, jb_side build,
                  const jb_scope *scope, jb_pool *pool, jb_isa isa) {
    const jb_operand *const operands = equalities->terms[0].operands;
    keys->equalities = equalities;
    keys->plain = jb_keys_are_plain(equalities);
    keys->width = jb_max(jb_kind_width(operands[JB_LEFT].column->kind),
                         jb_kind_width(operands[JB_RIGHT].column->kind));
    keys->packed = UINT64_MAX >> (64 - equalities->count);
    keys->scope = *scope;
    keys->pool = pool;
    keys->narrow = jb_kernels_for(isa, 4);
    keys->wide = jb_kernels_for(isa, 8);
    if (!keys->plain) {
        jb_range *const seen = jb_allocate(
            scope->arena, jb_pool_threads(pool) * JB_MAX_TERMS * sizeof *seen, scope->error);
        JB_TRY(seen);
        // A few rows are usually enough to show that a part cannot be packed.
        measure(keys, build, JB_BATCH, seen);
        if (keys->packed)
            measure(keys, build, SIZE_MAX, seen);
    }
    return flag_usable_rows(keys, JB_LEFT) && flag_usable_rows(keys, JB_RIGHT);
}

// A part in which NULL is a value, as its codes.
static const int64_t *code_nulls(const int64_t *part, const uint8_t *valid, size_t count,
                                 jb_packing how, int64_t *codes) {
    for (size_t i = 0; i < count; i++)
        codes[i] = (int64_t)(valid[i] ? jb_min((uint64_t)part[i] - (uint64_t)how.low, how.cap)
                                      : how.cap + 1);
    return codes;
}

// Adds the packed parts to the words, or else hashes the others into them.
static void add_parts(const jb_keys *keys, bool packed, jb_side side, size_t first, size_t count,
                      uint64_t *restrict words) {
    for (size_t t = 0; t < keys->equalities->count; t++) {
        const jb_term *const term = &keys->equalities->terms[t];
        if (is_packed(keys, t) != packed)
            continue;
        jb_packing how = packed ? keys->parts[t] : (jb_packing){.cap = UINT64_MAX};
        jb_operand_batch room;
        const int64_t *part = load_part(keys, term, side, first, count, &room);
        if (jb_nulls_match(term)) {
            part = code_nulls(part, valid_flags(term, side, first), count, how, room.words);
            how = (jb_packing){.cap = UINT64_MAX, .shift = how.shift};
        }
        if (packed)
            keys->wide->pack(words, part, count, &how);
        else if (keys->equalities->count == 1)
            memcpy(words, part, count * sizeof *words);
        else
            keys->wide->stir(words, part, count);
    }
}

void jb_encode_batch(const jb_keys *keys, jb_side side, size_t first, size_t count, size_t width,
                     jb_words *words) {
    const jb_condition *const equalities = keys->equalities;
    bool narrow = width == 4;
    for (size_t t = 0; t < equalities->count; t++)
        narrow &= is_narrow(&equalities->terms[t]);
    jb_words room, *const made = width == 8 || narrow ? words : &room;
    // For so few bytes, memset takes several times as long while streaming stores are in flight.
    (narrow ? keys->narrow : keys->wide)->repeat(made, &(int64_t){0}, count);
    for (size_t t = 0; narrow && t < equalities->count; t++)
        keys->narrow->pack(
            made, (const int32_t *)equalities->terms[t].operands[side].column->values + first,
            count, &keys->parts[t]);
    if (narrow)
        return;
    add_parts(keys, false, side, first, count, (uint64_t *)made->words);
    add_parts(keys, true, side, first, count, (uint64_t *)made->words);
    if (width == 4)
        keys->wide->narrow((uint32_t *)words->words, made, count);
}

static void encode_morsel(void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const pass *const p = context;
    const size_t width = p->keys->width;
    for (size_t first = begin; first < end; first += JB_BATCH) {
        const size_t count = jb_min(end - first, JB_BATCH);
        jb_words words;
        jb_encode_batch(p->keys, p->side, first, count, width, &words);
        memcpy((char *)p->out + first * width, &words, count * width);
    }
}

bool jb_encode_side(const jb_keys *keys, jb_side side, jb_array *words) {
    const jb_column *const column = keys->equalities->terms[0].operands[side].column;
    *words = (jb_array){column->values, jb_kind_width(column->kind)};
    if (keys->plain)
        return true;
    const size_t rows = keys->scope.tables[side]->rows;
    pass p = {keys, side, jb_allocate(keys->scope.arena, rows * keys->width, keys->scope.error)};
    JB_TRY(p.out);
    jb_parallel(keys->pool, rows, MORSEL_ROWS, encode_morsel, &p);
    *words = (jb_array){p.out, keys->width};
    return true;
}
