// The two hash joins. They have the same table. Shuffle-hash first partitions both sides by the top
// bits of its hash, so that rows which are near each other meet the same small range of it: a range
// that fits in local memory, or on a CPU in L2.
#include "join/opencl/index.h"

enum {
    // Slots for each row. A table that stays in cache anyway can afford fewer collisions.
    SLOTS_PER_ROW = 2,
    SMALL_TABLE_SLOTS = 1 << 18,
    MOST_SLOTS_PER_ROW = 8,
    // For fewer rows, built and looked up, dense slots save less than finding the range costs.
    FEWEST_DENSE_ROWS = 1 << 17,
};

jb_cl_table jb_cl_hash_table(jb_cl *cl, jb_cl_tuples rows, size_t dense_lookups) {
    const size_t entry_bytes = 2 * cl->width;
    const size_t small =
        jb_min(SMALL_TABLE_SLOTS, cl->device->info.memory_bytes / 64 / entry_bytes);
    jb_cl_table table = {
        .capacity =
            jb_clamp(small, rows.count * SLOTS_PER_ROW, rows.count * MOST_SLOTS_PER_ROW) + 1};
    if (dense_lookups && rows.count + dense_lookups >= FEWEST_DENSE_ROWS) {
        const jb_cl_range range = jb_cl_key_range(cl, rows);
        const uint64_t span = (uint64_t)range.high - (uint64_t)range.low;
        if (span < table.capacity)
            table = (jb_cl_table){.capacity = span + 1, .dense = true, .smallest = range.low};
    }
    // See table.cl for the two further entries, and the owners.
    const size_t slots = table.capacity + 1;
    const bool has_owners = cl->width == 8 && !cl->device->info.has_wide_atomics;
    table.entries =
        jb_cl_filled(cl, (slots + 1) * entry_bytes + has_owners * slots * sizeof(cl_uint), 0);
    table.row_slots = jb_cl_buffer(cl, rows.count * sizeof(cl_uint));
    JB_LAUNCH(cl, "table_insert", rows.count, MEM(rows.keys), MEM(rows.carried), TABLE(table),
              MEM(table.row_slots));
    cl_ulong repeats = 0;
    jb_cl_read(cl, &repeats, table.entries, slots * entry_bytes, cl->width);
    table.repeats = repeats;
    return table;
}

// Count, scan, fill: stores the carried words of each slot together.
static void make_runs(jb_cl *cl, jb_cl_index *index) {
    const size_t count = index->rows.count;
    jb_mem lengths = jb_cl_filled(cl, index->slots * sizeof(cl_uint), 0);
    jb_mem ranks = jb_cl_buffer(cl, count * sizeof(cl_uint));
    JB_LAUNCH(cl, "count_runs", count, MEM(index->row_slots), MEM(lengths), MEM(ranks));
    index->starts = jb_cl_scan(cl, lengths, index->slots);
    index->runs = jb_cl_words(cl, count);
    JB_LAUNCH(cl, "fill_runs", count, MEM(index->row_slots), MEM(ranks), MEM(index->starts),
              MEM(index->rows.carried), MEM(index->runs));
    jb_cl_drop(cl, lengths);
    jb_cl_drop(cl, ranks);
}

static void build_and_probe(jb_cl_job *job, jb_cl_tuples build, jb_cl_tuples probe,
                            size_t partition_bits) {
    jb_cl *const cl = &job->cl;
    cl->phase = JB_PHASE_BUILD;
    const jb_cl_table table = jb_cl_hash_table(cl, build, partition_bits ? 0 : probe.count);
    jb_cl_index index = {.slots = table.capacity + 1, .rows = build, .row_slots = table.row_slots};
    if (table.repeats && job->wanted.pairs)
        make_runs(cl, &index);
    const jb_cl_matches matches = jb_cl_start_matches(job, &index, probe);
    if (partition_bits && cl->tuning->window)
        JB_LAUNCH(cl, "probe_partitions", probe.count, MEM(probe.keys), TABLE(table),
                  MATCHES(matches), UINT(partition_bits));
    else
        JB_LAUNCH(cl, "probe_table", probe.count, MEM(probe.keys), TABLE(table), MATCHES(matches));
    jb_cl_drop(cl, table.entries);
    jb_cl_emit_matches(job, &index, &matches);
}

void jb_cl_broadcast_hash(jb_cl_job *job, jb_cl_tuples build, jb_cl_tuples probe) {
    build_and_probe(job, build, probe, 0);
}

void jb_cl_shuffle_hash(jb_cl_job *job, jb_cl_tuples build, jb_cl_tuples probe) {
    jb_cl *const cl = &job->cl;
    size_t bits = 1;
    while (build.count * SLOTS_PER_ROW >> bits > cl->tuning->partition_slots)
        bits++;
    cl->phase = JB_PHASE_PARTITION;
    build = jb_cl_partition(cl, build, bits);
    build_and_probe(job, build, jb_cl_partition(cl, probe, bits), bits);
}
