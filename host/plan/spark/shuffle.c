#include "plan/spark/shuffle.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/common/bloom.h"
#include "table/evaluate.h"

// A morsel is many batches, so that handing it out costs little beside hashing it.
enum { BATCH = JB_EVALUATED_ROWS, MORSEL_ROWS = 1 << 15 };

// Of the hash by which Spark partitions.
enum { SPARK_SEED = 42 };

// A shuffle file has the length of each row before it.
enum { LENGTH_BYTES = 4 };

// Murmur3's 32-bit hash.
static uint32_t mix(uint32_t hash, uint32_t word) {
    word *= 0xcc9e2d51;
    hash ^= (word << 15 | word >> 17) * 0x1b873593;
    return (hash << 13 | hash >> 19) * 5 + 0xe6546b64;
}

static uint32_t finish(uint32_t hash, size_t length) {
    hash ^= (uint32_t)length;
    hash = (hash ^ hash >> 16) * 0x85ebca6b;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35;
    return hash ^ hash >> 16;
}

static uint32_t hash_word(uint32_t seed, uint64_t word, bool narrow) {
    const uint32_t low = mix(seed, (uint32_t)word);
    return narrow ? finish(low, 4) : finish(mix(low, (uint32_t)(word >> 32)), 8);
}

// Unlike the standard Murmur3, Spark's takes each last byte as a signed word of its own.
static uint32_t hash_text(uint32_t hash, jb_text text) {
    size_t i = 0;
    for (uint32_t word; i + sizeof word <= text.length; i += sizeof word) {
        memcpy(&word, text.bytes + i, sizeof word);
        hash = mix(hash, word);
    }
    for (; i < text.length; i++)
        hash = mix(hash, (uint32_t)(int8_t)text.bytes[i]);
    return finish(hash, text.length);
}

// All NaNs have the same word, as have both zeros.
static inline uint64_t word_at(const jb_operand *operand, jb_kind domain, size_t row) {
    if (domain != JB_REAL)
        return (uint64_t)jb_integer_at(operand->column, row) + (uint64_t)operand->offset;
    const double sum = jb_real_at(operand->column, row) + operand->real_offset;
    const double real = isnan(sum) ? NAN : sum + 0.0;
    uint64_t word;
    memcpy(&word, &real, sizeof word);
    return word;
}

// Each key's hash seeds the next one's, and a NULL leaves it as it is. Under <=> Spark hashes the
// value or else zero, and then whether it is NULL.
static void hash_key(uint32_t *restrict hashes, const jb_term *key, jb_side side,
                     const uint32_t *rows, size_t count) {
    const jb_operand *const operand = &key->operands[side];
    const jb_column *const column = operand->column;
    const bool narrow = key->domain == JB_INT64 &&
                        key->operands[JB_LEFT].column->kind == JB_INT32 &&
                        key->operands[JB_RIGHT].column->kind == JB_INT32;
    const bool null_safe = key->op == JB_NULL_SAFE_EQUAL;
    if (key->domain == JB_INT64 && !column->valid && !null_safe) { // in a loop that vectorises
        uint64_t words[BATCH];
        for (size_t i = 0; i < count; i++)
            words[i] = word_at(operand, JB_INT64, rows[i]);
        for (size_t i = 0; i < count; i++)
            hashes[i] = hash_word(hashes[i], words[i], narrow);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        const size_t row = rows[i];
        const bool null = jb_is_null(column, row);
        if (null && !null_safe)
            continue;
        if (key->domain == JB_TEXT) {
            const bool empty = null || column->kind != JB_TEXT;
            hashes[i] = hash_text(hashes[i], empty ? (jb_text){0} : jb_text_at(column, row));
        } else {
            hashes[i] = hash_word(hashes[i], null ? 0 : word_at(operand, key->domain, row), narrow);
        }
        if (null_safe)
            hashes[i] = hash_word(hashes[i], null, true);
    }
}

typedef struct {
    jb_shuffles *shuffles;
    jb_side side;
    size_t stride;    // between the workers' counters
    uint64_t *counts; // of each worker: the bytes of each partition, and then its rows in all
} pass;

static size_t filter_rows(const pass *p, uint32_t rows[BATCH], size_t first, size_t count) {
    uint8_t holds[BATCH];
    memset(holds, 1, count);
    jb_evaluate(&p->shuffles->inputs->sides[p->side].filter,
                (jb_row_set[]){{.first = first}, {.first = first}}, count, holds);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        rows[kept] = (uint32_t)(first + i);
        kept += holds[i];
    }
    return kept;
}

// The creating side adds its keys; the pruned side keeps the rows whose key may be there.
static size_t use_bloom(const pass *p, uint32_t *rows, uint32_t *hashes, size_t count) {
    const jb_shuffles *const s = p->shuffles;
    const bool pruned = p->side == s->plan->pruned;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        _Atomic uint32_t *const block = &s->bloom[hashes[i] * (uint64_t)s->bloom_blocks >> 32];
        const uint32_t pattern = JB_BLOOM_PATTERN(JB_BLOOM_STIR(hashes[i]));
        if (!pruned)
            atomic_fetch_or_explicit(block, pattern, memory_order_relaxed);
        rows[kept] = rows[i];
        hashes[kept] = hashes[i];
        kept += !(pattern & ~atomic_load_explicit(block, memory_order_relaxed));
    }
    return kept;
}

static void size_rows(const pass *p, uint64_t *sizes, const uint32_t *rows, size_t count) {
    const jb_spark_inputs *const inputs = p->shuffles->inputs;
    const jb_table *const table = inputs->query->tables[p->side];
    for (size_t i = 0; i < count; i++)
        sizes[i] = LENGTH_BYTES + inputs->sides[p->side].row_bytes;
    for (const jb_column *c = table->columns; c < table->columns + table->column_count; c++) {
        if (c->kind != JB_TEXT || !jb_spark_needs(inputs, c, p->side))
            continue;
        for (size_t i = 0; i < count; i++)
            if (!jb_is_null(c, rows[i]))
                sizes[i] += jb_round_up(jb_text_at(c, rows[i]).length, sizeof(int64_t));
    }
}

static void count_morsel(void *context, size_t begin, size_t end, size_t worker) {
    const pass *const p = context;
    const jb_condition *const keys = &p->shuffles->inputs->terms.keys;
    const int32_t partitions = (int32_t)p->shuffles->partition_count;
    uint64_t *const counts = p->counts + worker * p->stride;
    uint32_t rows[BATCH] = {0}, hashes[BATCH] = {0};
    uint64_t sizes[BATCH] = {0};
    for (size_t first = begin; first < end; first += BATCH) {
        size_t count = filter_rows(p, rows, first, jb_min(end - first, BATCH));
        for (size_t i = 0; i < count; i++)
            hashes[i] = SPARK_SEED;
        for (size_t i = 0; i < keys->count; i++)
            hash_key(hashes, &keys->terms[i], p->side, rows, count);
        if (p->shuffles->bloom)
            count = use_bloom(p, rows, hashes, count);
        size_rows(p, sizes, rows, count);
        for (size_t i = 0; i < count; i++) {
            const int32_t rest = (int32_t)hashes[i] % partitions;
            counts[rest + (rest < 0) * partitions] += sizes[i];
        }
        counts[partitions] += count;
    }
}

static int compare_sizes(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static bool read_side(jb_shuffles *s, jb_side side) {
    jb_shuffle *const shuffle = &s->sides[side];
    if (shuffle->partitions)
        return true;
    const size_t count = s->partition_count, threads = jb_pool_threads(s->pool);
    pass p = {s, side, jb_round_up(count + 1, JB_CACHE_LINE / sizeof *p.counts), NULL};
    JB_TRY(p.counts =
               jb_allocate_zeroed(&s->arena, threads * p.stride * sizeof *p.counts, s->error));
    JB_TRY(shuffle->partitions = jb_allocate_zeroed(&s->arena, count * sizeof(double), s->error));
    jb_parallel(s->pool, s->peers ? s->peers->rows[side] : s->inputs->query->tables[side]->rows,
                MORSEL_ROWS, count_morsel, &p);
    for (const uint64_t *own = p.counts; own < p.counts + threads * p.stride; own += p.stride) {
        for (size_t i = 0; i < count; i++)
            shuffle->partitions[i] += (double)own[i];
        shuffle->bytes -= (double)(LENGTH_BYTES * own[count]);
    }
    JB_TRY(!s->peers || (s->peers->sum(shuffle->partitions, count, s->error) &&
                         s->peers->sum(&shuffle->bytes, 1, s->error)));
    for (size_t i = 0; i < count; i++) {
        shuffle->bytes += shuffle->partitions[i];
        shuffle->filled += shuffle->partitions[i] > 0;
    }
    qsort(shuffle->partitions, count, sizeof(double), compare_sizes);
    return true;
}

// A runtime filter is made from one side, and runs before the other's shuffle.
static bool measure(jb_shuffles *s, jb_side side) {
    if (s->plan->filter && !s->bloom) {
        const jb_side creating = jb_other(s->plan->pruned);
        s->bloom_blocks = s->inputs->query->tables[creating]->rows + 1;
        JB_TRY(s->bloom =
                   jb_allocate_zeroed(&s->arena, s->bloom_blocks * sizeof *s->bloom, s->error));
        JB_TRY(read_side(s, creating));
        JB_TRY(!s->peers || s->peers->merge_bits((void *)s->bloom, s->bloom_blocks, s->error));
    }
    return read_side(s, side);
}

double jb_shuffled_bytes(jb_shuffles *s, jb_side side) {
    const jb_spark_input *const input = &s->inputs->sides[side];
    if (!input->filter.count && !input->has_texts && !s->plan->filter)
        return (double)(s->inputs->query->tables[side]->rows * input->row_bytes);
    return measure(s, side) ? s->sides[side].bytes : 0;
}

double jb_partition_bound(jb_shuffles *s, jb_side side) {
    return jb_shuffled_bytes(s, side) +
           (double)(LENGTH_BYTES * s->inputs->query->tables[side]->rows);
}

size_t jb_filled_partitions(jb_shuffles *s, jb_side side) {
    return measure(s, side) ? s->sides[side].filled : 0;
}

double jb_partition_bytes(jb_shuffles *s, jb_side side, size_t rank) {
    return measure(s, side) ? s->sides[side].partitions[rank] : 0;
}
