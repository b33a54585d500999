// Each OpenCL primitive alone, with both tunings and widths, at sizes around those of the tiles.
#include <stdlib.h>
#include <string.h>

#include "join/opencl/primitives.h"
#include "kernels/common/hash.h"
#include "tests/support.h"

enum { MOST = 70000 };

static jb_cl cl;
static uint64_t dice;
static int64_t keys[MOST + 1], first[MOST + 1], second[MOST + 1];

static jb_mem put(const int64_t *values, size_t count, size_t width) {
    static int32_t narrow[MOST + 1];
    for (size_t i = 0; i < count; i++)
        narrow[i] = (int32_t)values[i];
    return jb_cl_upload(&cl, width == 4 ? (const void *)narrow : values, count * width);
}

static void get(int64_t *values, jb_mem buffer, size_t count, size_t width) {
    jb_cl_read(&cl, values, buffer, 0, count * width);
    assert_ok(true);
    for (size_t i = count; width == 4 && i-- > 0;)
        values[i] = ((int32_t *)values)[i];
}

// The keys, carrying their row numbers.
static jb_cl_tuples random_tuples(size_t count) {
    const size_t shift = roll_below(&dice, 8 * cl.width) + 64 - 8 * cl.width;
    for (size_t i = 0; i < count; i++)
        keys[i] = (int64_t)roll(&dice) >> shift;
    return (jb_cl_tuples){put(keys, count, cl.width), jb_cl_as_words(&cl, (jb_cl_array){0}, count),
                          count};
}

static void get_tuples(jb_cl_tuples tuples) {
    get(first, tuples.keys, tuples.count, cl.width);
    get(second, tuples.carried, tuples.count, cl.width);
    for (size_t i = 0; i < tuples.count; i++)
        assert_int_equal(first[i], keys[second[i]]);
}

static void scan(size_t count) {
    for (size_t i = 0; i < count; i++)
        keys[i] = (uint32_t)roll(&dice);
    get(first, jb_cl_scan(&cl, put(keys, count, 4), count), count + 1, 8);
    for (size_t i = 0; i <= count; i++)
        assert_int_equal(first[i], i ? first[i - 1] + keys[i - 1] : 0);
}

static void compaction(size_t count) {
    static uint8_t levels[MOST];
    const size_t one_in = 1 + roll_below(&dice, 4);
    for (size_t i = 0; i < count; i++)
        levels[i] = roll_below(&dice, one_in) ? 1 : 3;
    const jb_cl_array words = {random_tuples(count).keys, cl.width};
    const jb_cl_tuples selected =
        jb_cl_select(&cl, count, jb_cl_upload(&cl, levels, count), 3, &words, &(jb_cl_array){0});
    get_tuples(selected);
    for (size_t i = 0; i < selected.count; i++)
        assert_int_equal(levels[second[i]]--, 3);
    assert_null(memchr(levels, 3, count));
}

static void partitioning(size_t count) {
    const size_t bits = 1 + roll_below(&dice, 18);
    const jb_cl_tuples partitioned = jb_cl_partition(&cl, random_tuples(count), bits);
    assert_int_equal(partitioned.count, count);
    get_tuples(partitioned);
    for (size_t i = 0; i < count; i++) {
        const uint64_t key = (uint64_t)first[i];
        first[i] = (cl.width == 4 ? jb_hash32((uint32_t)key, JB_TABLE_SEED)
                                  : jb_hash64(key, JB_TABLE_SEED)) >>
                   (32 - bits);
        assert_true(i == 0 || first[i - 1] < first[i] ||
                    (first[i - 1] == first[i] && second[i - 1] < second[i]));
    }
}

static void sorting(size_t count) {
    const jb_cl_tuples sorted = jb_cl_sort(&cl, random_tuples(count));
    assert_int_equal(sorted.count, count);
    get_tuples(sorted);
    for (size_t i = 1; i < count; i++)
        assert_true(first[i - 1] < first[i] ||
                    (first[i - 1] == first[i] && second[i - 1] < second[i]));
    const jb_cl_range range = jb_cl_key_range(&cl, sorted);
    assert_true(range.sorted &&
                (!count || (range.low == first[0] && range.high == first[count - 1])));
    assert_ptr_equal(jb_cl_sort(&cl, sorted).keys, sorted.keys);
}

static void merge_path(size_t count) {
    const size_t build_count = roll_below(&dice, MOST);
    for (size_t i = 0; i < MOST; i++) {
        keys[i] = (i ? keys[i - 1] : -5) + (int64_t)roll_below(&dice, 4);
        second[i] = (i ? second[i - 1] : 0) + 1 + (int64_t)roll_below(&dice, 3);
    }
    jb_mem ranks =
        jb_cl_merge_ranks(&cl, (jb_cl_tuples){put(keys, count, cl.width), NULL, count},
                          (jb_cl_tuples){put(second, build_count, cl.width), NULL, build_count});
    get(first, ranks, count, 4);
    for (size_t i = 0, below = 0; i < count; i++) {
        while (below < build_count && second[below] < keys[i])
            below++;
        assert_int_equal(first[i], below);
    }
}

static void expansion(size_t count) {
    // One run is longer than any tile, and one is empty once a word is skipped.
    static const int64_t starts[] = {0, 1, 3, 10, 6000};
    static int64_t slots[MOST];
    for (size_t i = 0; i < count; i++)
        slots[i] = i == count / 2 ? 3 : (int64_t)roll_below(&dice, 3);
    jb_cl_expansion e = {
        .hits = {put(slots, count, cl.width), jb_cl_as_words(&cl, (jb_cl_array){0}, count), count},
        .starts = put(starts, JB_COUNT(starts), 8),
        .runs = random_tuples(6000).keys,
        .skip = roll_below(&dice, 2)};
    jb_cl_count_pairs(&cl, &e, UINT32_MAX, NULL);
    const size_t from = e.pairs / 3, taken = jb_min(e.pairs - from, MOST);
    const jb_cl_tuples pairs = jb_cl_expand(&cl, &e, from, taken);
    get(first, pairs.keys, taken, cl.width);
    get(second, pairs.carried, taken, cl.width);
    size_t pair = 0;
    for (size_t hit = 0; hit < count; hit++)
        for (int64_t at = starts[slots[hit]] + (int64_t)e.skip; at < starts[slots[hit] + 1];
             at++, pair++)
            assert_true(pair - from >= taken ||
                        (first[pair - from] == (int64_t)hit && second[pair - from] == keys[at]));
    assert_int_equal(pair, e.pairs);
}

static void gathering(size_t count) {
    const size_t width = roll(&dice) & 1 ? 4 : 8;
    for (size_t i = 0; i < count; i++) {
        keys[i] = (int64_t)roll(&dice) >> (64 - 8 * width);
        second[i] = (int64_t)roll_below(&dice, count);
    }
    jb_mem rows = put(second, count, cl.width), values = put(keys, count, width),
           out = jb_cl_buffer(&cl, count * width);
    JB_LAUNCH(&cl, "gather", count, MEM(rows), MEM(values), UINT(width), UINT(0), MEM(NULL),
              MEM(out), UINT(width), MEM(NULL));
    get(first, out, count, width);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(first[i], keys[second[i]]);
}

static void at_every_size(void **state) {
    static const size_t sizes[] = {0, 1, 255, 1024, 1025, 2047, 2048, 4097, 65536, MOST};
    const jb_tuning *const tunings[] = {&jb_cpu_tuning, &jb_gpu_tuning};
    jb_device device;
    jb_arena arena = {0};
    struct jb_cl_event *events = NULL;
    device_backend(&device, NULL, SIZE_MAX);
    for (size_t variant = 0; variant < 4; variant++) {
        cl = (jb_cl){&device, tunings[variant / 2], variant % 2 ? 4 : 8, NULL, 0, &events, &arena,
                     &error};
        assert_ok(jb_cl_start(&cl));
        for (size_t i = 0; i < JB_COUNT(sizes); i++) {
            ((void (*)(size_t)) * state)(sizes[i]);
            jb_device_drop_since(&device, 0);
        }
    }
    jb_cl_finish(&cl);
    jb_cl_account(&events, &(jb_profile){0});
    jb_arena_release(&arena);
    jb_device_close(&device);
}

#define PRIMITIVE(test)                                                                            \
    { #test, at_every_size, NULL, NULL, (void *)(test) }

int main(void) {
    const struct CMUnitTest tests[] = {
        PRIMITIVE(scan),       PRIMITIVE(compaction), PRIMITIVE(partitioning), PRIMITIVE(sorting),
        PRIMITIVE(merge_path), PRIMITIVE(expansion),  PRIMITIVE(gathering)};
    return cmocka_run_group_tests(tests, open_machine, close_machine);
}
