// Every kernel, on every ISA that runs here and at both widths, against a plain statement of what
// it should do. The scalar variant is held to the same statements, so all variants agree with it.
// Lengths lie below, at and above the vector width. Any arguments name ISAs that must be present.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/common/hash.h"

#include "kernels/common/bloom.h"
#include "kernels/common/compare.h"
#include "kernels/common/text.h"
#include "kernels/cpu/mask.h"
#include "tests/dice.h"

enum { ROUNDS = 200, MOST = 16 * JB_BATCH, POISON = 0x5a };

static const jb_kernels *k;
static const char *isa_name;
static uint64_t dice;

#define CHECK(holds)                                                                               \
    do {                                                                                           \
        if (!(holds)) {                                                                            \
            printf("%s, %zu-byte words, line %d: %s\n", isa_name, k->width, __LINE__, #holds);     \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

typedef struct {
    _Alignas(64) int64_t room[2 * MOST + JB_OVERRUN];
} array;

static array a, b, out, other;

static int64_t get(const void *words, size_t i) {
    return k->width == 4 ? ((const int32_t *)words)[i] : ((const int64_t *)words)[i];
}

static void set(void *words, size_t i, int64_t value) {
    if (k->width == 4)
        ((int32_t *)words)[i] = (int32_t)value;
    else
        ((int64_t *)words)[i] = value;
}

static void *at(void *words, size_t i) {
    return (char *)words + i * k->width;
}

static int64_t largest(void) {
    return k->width == 4 ? INT32_MAX : INT64_MAX;
}

// Words that are spread out, close together, in clusters, or at the edges of their range.
static void fill(void *words, size_t count, size_t style) {
    const int64_t edges[] = {0, 1, -1, largest(), -largest() - 1, largest() - 1};
    for (size_t i = 0; i < count; i++) {
        const uint64_t choices[] = {
            roll(&dice), roll_below(&dice, 300), (uint64_t)PICK(&dice, edges),
            (roll(&dice) % 3 << (8 * k->width - 4)) + roll_below(&dice, 5000)};
        set(words, i, (int64_t)choices[style % 4]);
    }
}

// Fresh inputs in a and b, poisoned outputs, and a batch of them.
static jb_batch start(size_t round) {
    fill(&a, 2 * (size_t)MOST, round);
    fill(&b, 2 * (size_t)MOST, 0);
    memset(&out, POISON, sizeof out);
    memset(&other, POISON, sizeof other);
    const size_t count = round < 70  ? round + 1
                         : round % 5 ? 1 + roll_below(&dice, JB_BATCH)
                                     : JB_BATCH;
    return (jb_batch){&a, &b, count, {(char *)&a, (char *)&b}, NULL, count == JB_BATCH};
}

static bool bit(const uint64_t *bits, size_t row) {
    return bits[row / 64] >> row % 64 & 1;
}

static uint32_t hash_of(int64_t key, uint32_t seed) {
    return k->width == 4 ? jb_hash32((uint32_t)key, seed) : jb_hash64((uint64_t)key, seed);
}

// The first of the words that equals the key, or `count`.
static size_t find(const void *words, size_t count, int64_t key) {
    size_t i = 0;
    while (i < count && get(words, i) != key)
        i++;
    return i;
}

static void test_selecting(jb_batch batch) {
    uint8_t flags[JB_BATCH];
    const size_t one_in = 1 + roll_below(&dice, 20);
    for (size_t i = 0; i < batch.count; i++)
        flags[i] = (uint8_t)(roll_below(&dice, one_in) ? 5 : 2);
    const jb_mask mask = jb_mask_of_bytes(flags, batch.count, 2);
    const size_t kept = k->compress(&out, &b, &mask, batch.count);
    size_t seen = 0;
    for (size_t i = 0; i < batch.count; i++)
        CHECK(flags[i] != 2 || get(&out, seen++) == get(&b, i));
    CHECK(seen == kept);

    uint32_t rows[JB_BATCH + JB_OVERRUN];
    CHECK(k->list_rows(rows, &mask) == kept);
    for (size_t i = 0; i < kept; i++)
        CHECK(flags[rows[i]] == 2 && (i == 0 || rows[i - 1] < rows[i]));
    for (size_t i = 0; i < batch.count; i++)
        rows[i] = (uint32_t)roll_below(&dice, MOST);
    const size_t step = 1 + roll_below(&dice, 2), lines = batch.count / JB_LINE_ROWS * JB_LINE_ROWS;
    k->gather_out(&other, &b, step * k->width, rows, lines);
    k->gather(&out, &b, step * k->width, rows, batch.count);
    for (size_t i = 0; i < batch.count; i++)
        CHECK(get(&out, i) == get(&b, step * rows[i]));
    CHECK(memcmp(&other, &out, lines * k->width) == 0);
}

static void test_copying(jb_batch batch) {
    const size_t count = batch.count;
    static array numbers, copies, streamed, widened;
    uint32_t narrowed[JB_BATCH];
    uint64_t total = 0;
    k->sequence(&numbers, 1000, count);
    k->repeat(&copies, &b, count);
    k->stream(&streamed, &b, count);
    CHECK(k->narrow(narrowed, &numbers, count) && k->narrow(narrowed, &b, count) == (count == 1));
    k->widen(&widened, (const int32_t *)narrowed, count);
    for (size_t i = 0; i < count; i++) {
        CHECK(get(&numbers, i) == 1000 + (int64_t)i && get(&copies, i) == get(&b, 0));
        CHECK(get(&streamed, i) == get(&b, i) && get(&widened, i) == (int32_t)get(&b, i));
        total += (uint64_t)get(&b, i);
    }
    CHECK(k->sum(&b, count) == total);
    k->zip(&out, &batch);
    k->unzip(&numbers, &copies, &out, count);
    for (size_t i = 0; i < count; i++)
        CHECK(get(&out, 2 * i) == get(&a, i) && get(&out, 2 * i + 1) == get(&b, i));
    CHECK(!memcmp(&numbers, &a, count * k->width) && !memcmp(&copies, &b, count * k->width));
}

enum { PARTITIONS = 7 };

static size_t row_words; // of a tuple or a record

static size_t partition_start(size_t partition) {
    return partition * (4 * JB_BATCH + JB_RECORD_OVERRUN);
}

// Hands out a partition's room three rows at a time.
static void refill(void *context, uint32_t partition) {
    jb_cursor *const cursor = (jb_cursor *)context + partition;
    if (!cursor->next)
        cursor->next = at(&out, partition_start(partition));
    cursor->end = at(cursor->next, 3 * row_words);
}

static void test_partition(jb_batch batch) {
    static const uint16_t of_digit[] = {0, 0, 1, 3, 3, 4, 6, 6};
    const bool by_range = roll(&dice) & 1, by_digit = roll(&dice) & 1;
    const jb_partitioning how = {PARTITIONS, by_range, -50, 170, 5, by_digit ? of_digit : NULL};
    jb_cursor cursors[PARTITIONS] = {0};
    size_t sizes[PARTITIONS] = {0};
    row_words = 2 + roll_below(&dice, 3);
    if (row_words == 2) {
        k->partition(&how, &batch, cursors, refill, cursors);
    } else {
        char *places[JB_BATCH];
        k->claim_places(&how, &batch, row_words * k->width, cursors, refill, cursors, places);
        k->spread(&other, row_words * k->width, &a, batch.count);
        k->spread(at(&other, row_words - 1), row_words * k->width, &b, batch.count);
        k->place_records(places, (char *)&other, row_words * k->width, batch.count);
    }
    for (size_t i = 0; i < batch.count; i++) {
        const int64_t key = get(&a, i), digit = ((key < -50   ? -50
                                                  : key > 170 ? 170
                                                              : key) +
                                                 50) >>
                                                5;
        const size_t p = !by_range  ? jb_scale(hash_of(key, JB_PARTITION_SEED), PARTITIONS)
                         : by_digit ? of_digit[digit]
                                    : (size_t)digit;
        const size_t place = partition_start(p) + row_words * sizes[p]++;
        CHECK(get(&out, place) == key && get(&out, place + row_words - 1) == get(&b, i));
    }
}

static void test_records(jb_batch batch) {
    const size_t words = 1 + roll_below(&dice, 24), stride = words * k->width;
    char *places[JB_BATCH] = {0};
    for (size_t i = 0; i < batch.count; i++)
        places[i] = at(&out, i * words);
    k->place_records(places, (char *)&b, stride, batch.count);
    CHECK(memcmp(&out, &b, batch.count * stride) == 0);
    k->first_words(&other, (char *)&out, stride, batch.count, (char *)&out, stride);
    for (size_t i = 0; i < batch.count; i++)
        CHECK(get(&other, i) == get(&b, i * words));
}

static void test_words(jb_batch batch) {
    const uint64_t all = k->width == 4 ? UINT32_MAX : UINT64_MAX;
    const jb_packing how = {get(&a, 0), 1 + roll_below(&dice, 200), (int)roll_below(&dice, 20)};
    const int accepted = (int)roll_below(&dice, 8);
    jb_range range = JB_NO_RANGE, expected = range;
    jb_mask holds;
    for (size_t i = 0; i < JB_BATCH / 64; i++) {
        holds.bits[i] = roll(&dice);
        holds.bits[i] |= roll(&dice);
    }
    const jb_mask before = holds;
    k->extend_range(&range, &a, batch.count);
    memcpy(&out, &b, batch.count * k->width);
    k->pack(&out, &a, batch.count, &how);
    k->compare(&holds, &a, at(&a, 1), batch.count, accepted);
    for (size_t i = 0; i < batch.count; i++) {
        const int64_t word = get(&a, i);
        const uint64_t code = ((uint64_t)word - (uint64_t)how.low) & all;
        expected = jb_range_union(expected, (jb_range){word, word});
        CHECK((((uint64_t)get(&out, i) - (uint64_t)get(&b, i)) & all) ==
              (code < how.cap ? code : how.cap) << how.shift);
        CHECK(bit(holds.bits, i) ==
              (bit(before.bits, i) && (accepted & jb_order(word, get(&a, i + 1)))));
    }
    CHECK(range.low == expected.low && range.high == expected.high);
}

// Stirring depends on the sum alone, and keeps different sums apart.
static void test_stir(jb_batch batch) {
    k->order_reals(out.room, a.room, batch.count);
    for (size_t i = 0; i < batch.count; i++)
        CHECK(out.room[i] == jb_ordered_bits(a.room[i]));
    memcpy(&out, &a, batch.count * k->width);
    memset(&other, 0, batch.count * k->width);
    k->stir(&out, at(&a, 1), batch.count);
    for (size_t i = 0; i < batch.count; i++)
        set(&b, i, (int64_t)((uint64_t)get(&a, i) + (uint64_t)get(&a, i + 1)));
    k->stir(&other, &b, batch.count);
    CHECK(memcmp(&out, &other, batch.count * k->width) == 0);
    for (size_t i = 0; i < batch.count; i++)
        CHECK(find(&out, i, get(&out, i)) == find(&b, i, get(&b, i)));
}

static void check_runs(const jb_batch *batch, const jb_found *found, const void *runs) {
    for (size_t i = 0; i < batch->count; i++) {
        size_t place = (size_t)get(&found->values, i);
        const size_t end = place + 1 + (size_t)get(runs, place);
        for (size_t row = 0; row < batch->count; row++)
            CHECK(get(&a, row) != get(&a, i) || get(runs, ++place) == get(&b, row));
        CHECK(place + 1 == end);
    }
}

// Whether the word is carried by one of the rows that have the key.
static bool is_carried_by(int64_t key, int64_t word, size_t count) {
    const size_t row = find(&b, count, word);
    return row < count && get(&a, row) == key;
}

static void check_table(const jb_hash_table *table, jb_batch batch, jb_find need) {
    const jb_table_kernels *const t = &k->tables[table->direct];
    const size_t buckets = table->bucket_count;
    const size_t slot_count = buckets * (table->direct ? 1 : JB_BUCKET_KEY_BYTES / k->width);
    t->clear(table, 0, buckets);
    size_t distinct = 0;
    for (size_t i = 0; i < batch.count; i++)
        distinct += find(&a, i, get(&a, i)) == i;
    uint32_t slots[JB_BATCH];
    CHECK(t->insert(table, &batch, batch.count % 2, slots) == distinct);

    jb_batch probes = batch;
    probes.keys = at(&a, batch.count / 2);
    jb_found found;
    t->find(table, &probes, need, &found);
    t->values(table, 0, table->has_values * slot_count, &other);
    for (size_t i = 0; i < JB_BATCH; i++) {
        const int64_t key = get(probes.keys, i);
        const bool hit = i < batch.count && find(&a, batch.count, key) < batch.count;
        CHECK(bit(found.hits.bits, i) == hit);
        CHECK(!hit || need == JB_FIND_HITS ||
              is_carried_by(key, get(&found.values, i), batch.count));
        CHECK(!hit || need != JB_FIND_SLOTS ||
              get(&other, found.slots[i]) == get(&found.values, i));
    }
    if (!table->has_values)
        return;
    static _Alignas(64) uint32_t counts[2 * MOST + JB_OVERRUN];
    memset(counts, 0, sizeof counts);
    const jb_grouping grouping = {0, slot_count, counts, &other};
    k->count_rows(&grouping, slots, batch.count);
    CHECK(t->lay_out(table, &grouping, 3) >= batch.count / distinct);
    k->place_rows(&grouping, slots, &batch);
    t->find(table, &batch, JB_FIND_VALUES, &found);
    check_runs(&batch, &found, &other);
}

static void test_table(jb_batch batch) {
    static _Alignas(4) uint8_t fills[JB_BATCH / 2];
    const jb_find need = roll_below(&dice, 3);
    jb_hash_table table = {.buckets = &out,
                           .fill = fills,
                           .bucket_count = sizeof fills,
                           .seed = JB_TABLE_SEED,
                           .has_values = need != JB_FIND_HITS,
                           .prefetch = roll(&dice) & 1};
    check_table(&table, batch, need);
    // Direct tables at either end of the words and around zero, with gaps and without.
    table.direct = true;
    table.full = roll(&dice) & 1;
    table.bucket_count = (uint32_t)(1 + roll_below(&dice, table.full ? batch.count : 900));
    const int64_t lows[] = {-largest() - 1, -40, largest() - (table.bucket_count - 1)};
    table.low = PICK(&dice, lows);
    for (size_t i = 0; i < batch.count; i++)
        set(&a, i, table.low + (int64_t)((table.full ? i : roll(&dice)) % table.bucket_count));
    check_table(&table, batch, need);
}

static void test_expand(jb_batch batch) {
    static array offsets, runs;
    for (size_t i = 0, place = 0; i < batch.count; i++) {
        const size_t length = roll_below(&dice, 40) ? 1 + roll_below(&dice, 18) : JB_LONG_RUN;
        set(&offsets, i, (int64_t)place);
        set(&runs, place, (int64_t)length);
        fill(at(&runs, place + 1), length, 0);
        place += 1 + length;
    }
    size_t done = batch.count, pair = 0;
    const size_t pairs = k->expand(&out, &other, &b, &offsets, &done, &runs);
    for (size_t i = 0; i < done; i++)
        for (size_t start = (size_t)get(&offsets, i), j = 1; j <= (size_t)get(&runs, start);
             j++, pair++)
            CHECK(get(&out, pair) == get(&b, i) && get(&other, pair) == get(&runs, start + j));
    CHECK(pair == pairs && pairs <= JB_BATCH);
    const size_t next =
        done < batch.count ? (size_t)get(&runs, (size_t)get(&offsets, done)) : JB_LONG_RUN;
    CHECK(next >= JB_LONG_RUN || pairs + next > JB_BATCH);
}

// Leaves the first rows of a in `out`, as sorted tuples that carry their row numbers.
static void sort_rows(size_t count) {
    uint32_t counters[JB_SORT_COUNTERS];
    for (size_t i = 0; i < count; i++) {
        set(&out, 2 * i, get(&a, i));
        set(&out, 2 * i + 1, (int64_t)i);
    }
    k->sort(&out, &other, count, counters);
}

static void test_sort(jb_batch batch) {
    const size_t count = batch.count * (1 + roll_below(&dice, MOST / JB_BATCH));
    bool seen[MOST] = {false}, was_sorted = true;
    sort_rows(count);
    for (size_t i = 0; i < count; i++) {
        const size_t row = (size_t)get(&out, 2 * i + 1);
        CHECK(row < count && !seen[row] && get(&a, row) == get(&out, 2 * i));
        CHECK(i == 0 || get(&out, 2 * i - 2) <= get(&out, 2 * i));
        seen[row] = true;
        was_sorted &= i == 0 || get(&a, i - 1) <= get(&a, i);
        set(&b, i, get(&out, 2 * i));
    }
    CHECK(k->is_sorted(&a, count) == was_sorted && k->is_sorted(&b, count));
    const int64_t values[] = {get(&a, 0), get(&a, count), INT64_MIN, INT64_MAX};
    uint32_t places[4] = {0};
    k->count_below(places, &b, count, values, 4);
    for (size_t i = 0; i < 4; i++)
        CHECK((!places[i] || get(&b, places[i] - 1) < values[i]) &&
              (places[i] == count || get(&b, places[i]) >= values[i]));
}

static void test_merge(jb_batch batch) {
    static array keys, values, runs, probes;
    const size_t build_rows = roll_below(&dice, 2 * batch.count);
    jb_sorted_keys sorted = {&keys, &values, 0};
    sort_rows(batch.count);
    k->unzip(&probes, &other, &out, batch.count);
    sort_rows(build_rows);
    k->distinct(&sorted, &out, build_rows);
    k->sorted_runs(&sorted, &out, build_rows, &runs);
    jb_found found;
    batch.keys = &probes;
    const size_t cursor = k->merge(&sorted, 0, &batch, &found);
    const int64_t last = get(&probes, batch.count - 1);
    CHECK((!cursor || get(&keys, cursor - 1) < last) && get(&keys, cursor) >= last);
    for (size_t i = 0; i < batch.count; i++) {
        const int64_t key = get(&probes, i);
        size_t matches = 0;
        for (size_t row = 0; row < build_rows; row++)
            matches += get(&a, row) == key;
        CHECK(bit(found.hits.bits, i) == (matches > 0));
        const size_t start = (size_t)get(&found.values, i);
        CHECK(!matches ||
              (get(&keys, found.slots[i]) == key && (size_t)get(&runs, start) == matches));
        for (size_t j = 1; j <= matches; j++)
            CHECK(get(&a, (size_t)get(&runs, start + j)) == key);
    }
}

static void test_within(jb_batch batch) {
    const uint64_t all = k->width == 4 ? UINT32_MAX : UINT64_MAX;
    const int64_t low = get(&a, 0);
    const uint64_t span = ((uint64_t)get(&a, batch.count) - (uint64_t)low) & all;
    uint64_t before[4] = {roll(&dice), 0, UINT64_MAX, roll(&dice)}, bits[4], any = 0;
    memcpy(bits, before, sizeof bits);
    const bool left = k->within(bits, &a, 256, low, span);
    for (size_t i = 0; i < 256; i++) {
        CHECK(bit(bits, i) ==
              (bit(before, i) && (((uint64_t)get(&a, i) - (uint64_t)low) & all) <= span));
        any |= bit(bits, i);
    }
    CHECK(left == any);
}

static void test_bloom(jb_batch batch) {
    enum { BLOCKS = 61 };
    uint32_t blocks[BLOCKS] = {0}, expected[BLOCKS] = {0};
    k->bloom_add(blocks, BLOCKS, &batch);
    jb_mask passed;
    batch.keys = at(&a, batch.count / 2);
    k->bloom_test(blocks, BLOCKS, &batch, &passed);
    for (size_t i = 0; i < batch.count; i++) {
        const uint32_t hash = hash_of(get(&a, i), JB_FILTER_SEED);
        expected[jb_scale(hash, BLOCKS)] |= JB_BLOOM_PATTERN(JB_BLOOM_STIR(hash));
    }
    CHECK(memcmp(blocks, expected, sizeof blocks) == 0);
    for (size_t i = 0; i < JB_BATCH; i++) {
        const uint32_t hash = hash_of(get(batch.keys, i), JB_FILTER_SEED);
        const bool present =
            !(JB_BLOOM_PATTERN(JB_BLOOM_STIR(hash)) & ~expected[jb_scale(hash, BLOCKS)]);
        CHECK(bit(passed.bits, i) == (i < batch.count && present));
    }
}

// Overlapping texts of nearly one letter, in a heap with nothing to spare after the last.
static jb_texts make_texts(int64_t *references, size_t count, size_t shortest, size_t longest) {
    const size_t size = longest + 1 + roll_below(&dice, 200);
    char *const heap = malloc(size);
    CHECK(heap);
    for (size_t i = 0; i < size; i++)
        heap[i] = (char)(roll_below(&dice, 60) ? 0 : roll(&dice));
    for (size_t i = 0; i < count; i++) {
        const size_t length = shortest + roll_below(&dice, longest - shortest + 1);
        references[i] = jb_text_reference(roll_below(&dice, size - length + 1), length);
    }
    return (jb_texts){heap, references};
}

static bool is_text(jb_texts texts, size_t row, const char *bytes) {
    const int64_t reference = texts.references[row];
    return memcmp(texts.heap + jb_text_offset(reference), bytes, jb_text_length(reference)) == 0;
}

static void test_texts(jb_batch batch) {
    if (k->width == 4)
        return;
    static char joined[JB_BATCH * 100 + JB_PADDED_TEXT], spread[JB_BATCH][JB_PADDED_TEXT + 1];
    const size_t count = batch.count, longest = roll_below(&dice, 100);
    const size_t shortest = roll(&dice) & 1 ? 0 : longest - (longest > 0);
    const size_t room = JB_LEAST_TEXT_ROOM + roll_below(&dice, 49);
    const jb_texts x = make_texts(a.room, count, shortest, longest);
    const jb_texts y = make_texts(b.room, count, shortest, longest);
    jb_mask same = jb_mask_of_bytes(NULL, count, 1);
    memset(spread, POISON, sizeof spread);
    k->same_texts(&same, x, y, count);
    k->text_words(out.room, x, count);
    k->concatenate(joined, x, count);
    k->spread_texts(spread[0], sizeof *spread, room, x, count);
    for (size_t i = 0, used = 0; i < count; used += jb_text_length(a.room[i++])) {
        const size_t length = jb_text_length(a.room[i]);
        const bool equal = length == jb_text_length(b.room[i]) && is_text(y, i, joined + used);
        int64_t word; // a text's word does not depend on the others of its batch
        k->text_words(&word, (jb_texts){y.heap, b.room + i}, 1);
        CHECK(is_text(x, i, joined + used) && bit(same.bits, i) == equal);
        CHECK((word == out.room[i]) == equal && (out.room[i] >= JB_HASHED_TEXT) == (length > 7));
        CHECK((length > room || is_text(x, i, spread[i])) && spread[i][room] == POISON);
    }
    free((char *)x.heap);
    free((char *)y.heap);
}

int main(int argc, char **argv) {
    static const char *const names[JB_ISA_COUNT] = {"scalar", "avx2", "avx512", "neon"};
    static void (*const tests[])(jb_batch) = {
        test_selecting, test_copying, test_partition, test_table, test_expand,
        test_sort,      test_merge,   test_within,    test_bloom, test_records,
        test_words,     test_stir,    test_texts};
    int required = argc - 1;
    for (jb_isa isa = 0; isa < JB_ISA_COUNT; isa++) {
        isa_name = names[isa];
        for (size_t width = 4; width <= 8 && (k = jb_kernels_for(isa, width)); width += 4)
            for (size_t i = 0; i < ROUNDS * (sizeof tests / sizeof *tests); i++)
                tests[i / ROUNDS](start(i % ROUNDS));
        printf("%s: %s\n", isa_name, k ? "passed" : "not here");
        for (int i = 1; i < argc; i++)
            required -= k && strcmp(argv[i], isa_name) == 0;
    }
    return required != 0;
}
