#include "join/opencl/primitives.h"

// Work-groups that find a key range: enough to fill a GPU, and few enough to read back.
enum { RANGE_GROUPS = 512 };

jb_mem jb_cl_as_words(jb_cl *cl, jb_cl_array array, size_t count) {
    if (array.width == cl->width)
        return array.values;
    jb_mem words = jb_cl_words(cl, count);
    JB_LAUNCH(cl, "load_words", count, MEM(array.values), UINT(array.width), MEM(words));
    return words;
}

jb_cl_tuples jb_cl_select(jb_cl *cl, size_t count, jb_mem levels, uint8_t level,
                          const jb_cl_array *keys, const jb_cl_array *carried) {
    const jb_cl_array first = keys ? *keys : (jb_cl_array){0};
    const jb_cl_array second = carried ? *carried : (jb_cl_array){0};
    jb_cl_tuples selected = {keys ? jb_cl_words(cl, count) : NULL,
                             carried ? jb_cl_words(cl, count) : NULL, 0};
    jb_mem cursor = jb_cl_filled(cl, sizeof(cl_uint), 0);
    JB_LAUNCH(cl, "select_rows", count, MEM(levels), UINT(level), MEM(first.values),
              UINT(first.width), MEM(selected.keys), MEM(second.values), UINT(second.width),
              MEM(selected.carried), MEM(cursor));
    cl_uint total;
    jb_cl_read(cl, &total, cursor, 0, sizeof total);
    jb_cl_drop(cl, cursor);
    selected.count = total;
    return selected;
}

jb_mem jb_cl_scan(jb_cl *cl, jb_mem counts, size_t count) {
    const size_t tiles = jb_cl_tiles(cl, count);
    jb_mem sums = jb_cl_buffer(cl, tiles * sizeof(cl_ulong));
    jb_mem starts = jb_cl_buffer(cl, (count + 1) * sizeof(cl_ulong));
    JB_LAUNCH(cl, "scan_reduce", count, MEM(counts), MEM(sums));
    JB_LAUNCH_GROUPS(cl, "scan_sums", 1, UINT(tiles), MEM(sums), UINT(count), MEM(starts));
    JB_LAUNCH(cl, "scan_tiles", count, MEM(counts), MEM(sums), MEM(starts));
    jb_cl_drop(cl, sums);
    return starts;
}

uint64_t jb_cl_total(jb_cl *cl, jb_mem scan, size_t count) {
    cl_ulong total;
    jb_cl_read(cl, &total, scan, count * sizeof total, sizeof total);
    return total;
}

jb_cl_range jb_cl_key_range(jb_cl *cl, jb_cl_tuples tuples) {
    const size_t groups = jb_min(jb_cl_tiles(cl, tuples.count), RANGE_GROUPS);
    struct {
        cl_long low, high, descent;
    } parts[RANGE_GROUPS];
    jb_mem buffer = jb_cl_buffer(cl, groups * sizeof *parts);
    JB_LAUNCH_GROUPS(cl, "key_range", groups, UINT(tuples.count), MEM(tuples.keys), MEM(buffer));
    jb_cl_read(cl, parts, buffer, 0, groups * sizeof *parts);
    jb_cl_drop(cl, buffer);
    jb_cl_range range = {.sorted = true};
    for (size_t i = 0; i < groups; i++)
        range = (jb_cl_range){i && range.low < parts[i].low ? range.low : parts[i].low,
                              i && range.high > parts[i].high ? range.high : parts[i].high,
                              range.sorted && !parts[i].descent};
    return range;
}

// Orders by `bits` bits from `shift` up, in as few passes of even size as the digits allow.
static jb_cl_tuples radix_passes(jb_cl *cl, jb_cl_tuples tuples, bool by_hash, int64_t low,
                                 size_t shift, size_t bits) {
    const size_t count = tuples.count;
    const size_t tiles = jb_divide_up(count, (size_t)cl->tuning->group * cl->tuning->radix_items);
    for (size_t passes = jb_divide_up(bits, cl->tuning->digit_bits); count && passes; passes--) {
        const size_t digit = jb_divide_up(bits, passes), cells = tiles << digit;
        jb_mem counts = jb_cl_buffer(cl, cells * sizeof(cl_uint));
        JB_LAUNCH_GROUPS(cl, "radix_count", tiles, UINT(count), MEM(tuples.keys), UINT(by_hash),
                         LONG(low), UINT(shift), UINT(digit), MEM(counts));
        jb_mem starts = jb_cl_scan(cl, counts, cells);
        const jb_cl_tuples moved = {jb_cl_words(cl, count), jb_cl_words(cl, count), count};
        JB_LAUNCH_GROUPS(cl, "radix_scatter", tiles, UINT(count), MEM(tuples.keys),
                         MEM(tuples.carried), UINT(by_hash), LONG(low), UINT(shift), UINT(digit),
                         MEM(starts), MEM(moved.keys), MEM(moved.carried));
        jb_mem used[] = {counts, starts, tuples.keys, tuples.carried};
        for (size_t i = 0; i < JB_COUNT(used); i++)
            jb_cl_drop(cl, used[i]);
        tuples = moved;
        shift += digit;
        bits -= digit;
    }
    return tuples;
}

jb_cl_tuples jb_cl_partition(jb_cl *cl, jb_cl_tuples tuples, size_t bits) {
    return radix_passes(cl, tuples, true, 0, 32 - bits, bits);
}

jb_cl_tuples jb_cl_sort(jb_cl *cl, jb_cl_tuples tuples) {
    const jb_cl_range range = jb_cl_key_range(cl, tuples);
    if (range.sorted)
        return tuples;
    const size_t bits = 64 - (size_t)__builtin_clzll((uint64_t)range.high - (uint64_t)range.low);
    return radix_passes(cl, tuples, false, range.low, 0, bits);
}

jb_mem jb_cl_merge_ranks(jb_cl *cl, jb_cl_tuples probe, jb_cl_tuples build) {
    const size_t merged = probe.count + build.count, tiles = jb_cl_tiles(cl, merged);
    jb_mem splits = jb_cl_buffer(cl, (tiles + 1) * sizeof(cl_uint));
    jb_mem ranks = jb_cl_buffer(cl, probe.count * sizeof(cl_uint));
    JB_LAUNCH(cl, "merge_splits", tiles + 1, MEM(probe.keys), UINT(probe.count), MEM(build.keys),
              UINT(build.count), MEM(splits));
    JB_LAUNCH(cl, "merge_ranks", merged, MEM(probe.keys), MEM(build.keys), UINT(build.count),
              MEM(splits), MEM(ranks));
    jb_cl_drop(cl, splits);
    return ranks;
}

void jb_cl_count_pairs(jb_cl *cl, jb_cl_expansion *e, size_t limit, jb_mem settled) {
    const size_t hits = e->hits.count;
    jb_mem lengths = jb_cl_buffer(cl, hits * sizeof(cl_uint));
    e->begins = jb_cl_buffer(cl, hits * sizeof(cl_uint));
    JB_LAUNCH(cl, "run_lengths", hits, MEM(e->hits.carried), MEM(e->hits.keys), MEM(e->starts),
              UINT(e->skip), UINT(limit), MEM(settled), MEM(lengths), MEM(e->begins));
    e->offsets = jb_cl_scan(cl, lengths, hits);
    e->pairs = jb_cl_total(cl, e->offsets, hits);
    jb_cl_drop(cl, lengths);
}

jb_cl_tuples jb_cl_expand(jb_cl *cl, const jb_cl_expansion *e, uint64_t first, size_t count) {
    const jb_cl_tuples pairs = {jb_cl_words(cl, count), jb_cl_words(cl, count), count};
    JB_LAUNCH(cl, "expand", count, LONG(first), UINT(e->hits.count), MEM(e->offsets),
              MEM(e->hits.carried), MEM(e->begins), MEM(e->runs), MEM(pairs.keys),
              MEM(pairs.carried));
    return pairs;
}
