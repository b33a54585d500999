// A large table is built in regions. The build side is partitioned by the table's own hash, so each
// partition fills a range of buckets that stays in one core's L2, with no locks or atomics.
#include "join/cpu/hash_index.h"

#include <string.h>

#include "join/cpu/partition.h"
#include "kernels/common/hash.h"
#include "kernels/cpu/mask.h"

// Up to this many times L2, a partition's table loses less than writing more partitions would.
enum { MOST_L2_MULTIPLE = 2 };

// A branch that goes one way for fewer than one row in this many costs less than avoiding it.
enum { RARE_KIND = 16 };

static const jb_table_kernels *kernels_of(const jb_job *job, const jb_index *index) {
    return &job->kernels->tables[index->table.direct];
}

static size_t bucket_slots(const jb_job *job) {
    return JB_BUCKET_KEY_BYTES / job->kernels->width;
}

// A byte for each lookup repays the clearing of that byte, for as long as the table stays in L3.
jb_table_size jb_whole_table_size(jb_job *job, jb_find need) {
    return (jb_table_size){jb_build_span(job, need), job->inputs[job->build].active_rows,
                           jb_clamp(job->inputs[job->probe].active_rows, jb_l2_bytes(job) / 2,
                                    jb_l3_share(jb_pool_topology(job->pool)))};
}

// A table that stays within `spare_bytes` gets up to twice the slots, and then hardly overflows.
static size_t buckets_for(const jb_job *job, size_t keys, size_t spare_bytes, jb_find need) {
    const size_t usual = keys * JB_SLOTS_PER_KEY / bucket_slots(job) + 1;
    const size_t fitting = spare_bytes / JB_BUCKET_KEY_BYTES / (need == JB_FIND_HITS ? 1 : 2);
    return jb_round_up(jb_clamp(fitting, usual, 2 * usual), JB_BUCKET_GROUP);
}

size_t jb_table_bytes(const jb_job *job, jb_key_span span, jb_find need) {
    const size_t rows = job->inputs[job->build].active_rows, width = job->kernels->width;
    return span.slots
               ? jb_direct_bytes(need == JB_FIND_HITS ? span.slots : jb_max(span.slots, rows),
                                 width, need)
               : jb_hashed_bytes(rows, width, need);
}

jb_partitioning jb_table_partitioning(const jb_job *job, jb_key_span span, jb_find need,
                                      size_t row_bytes, size_t fewest) {
    const size_t bytes =
        jb_table_bytes(job, span, need) + job->inputs[job->build].active_rows * row_bytes;
    const size_t most = jb_most_partitions(job);
    const size_t in_l2 = jb_partition_count(bytes, jb_l2_bytes(job) / 2, most / 2);
    const size_t in_l3 = jb_partition_count(bytes, jb_l2_bytes(job) * MOST_L2_MULTIPLE, most);
    const size_t count = jb_max(jb_max(in_l2, in_l3), fewest);
    return span.slots ? jb_split_span(span, count) : (jb_partitioning){.count = (uint32_t)count};
}

// A direct table for the span if it has slots, and else a hash table of so many buckets.
static bool allocate_table(jb_job *job, jb_index *index, jb_key_span span, size_t buckets,
                           uint32_t seed, jb_find need) {
    const bool direct = span.slots, has_values = need != JB_FIND_HITS;
    buckets = direct ? span.slots : jb_max(buckets, (size_t)2 * JB_BUCKET_GROUP);
    const size_t bytes = direct ? has_values * (buckets + 1) * job->kernels->width
                                : (1 + has_values) * buckets * JB_BUCKET_KEY_BYTES;
    index->slots = direct ? buckets : buckets * bucket_slots(job);
    if (index->slots > UINT32_MAX)
        return JB_FAIL(job->error, "too many keys for one hash table; use --strategy shuffle-hash");
    index->runs = NULL;
    index->longest_run = 1;
    index->table = (jb_hash_table){
        .buckets = jb_reserve(&job->arena, &index->storage.keys, bytes, job->error),
        .fill = jb_reserve(&job->arena, &index->storage.values, direct ? buckets / 8 + 4 : buckets,
                           job->error),
        .bucket_count = (uint32_t)buckets,
        .seed = seed,
        .has_values = has_values,
        .prefetch = bytes > jb_l2_bytes(job),
        .direct = direct,
        .low = span.low,
    };
    if (need == JB_FIND_SLOTS)
        index->marks = jb_reserve(&job->arena, &index->storage.marks, index->slots, job->error);
    return !jb_failed(job->error);
}

// The rows that belong in a range of buckets.
typedef struct {
    const jb_index *index;
    jb_piece rows;
    size_t first_bucket, buckets;
    size_t rows_seen, keys; // `keys` is SIZE_MAX if they did not fit
    uint32_t *row_slots;    // in the order of reading, if the table has values
    size_t first_run, longest_run;
    bool mixed; // the last batch had both new and repeated keys, and neither were rare
} region;

static void insert_batch(jb_worker *worker, const jb_batch *batch, void *context) {
    region *const r = context;
    if (r->keys == SIZE_MAX)
        return;
    const size_t stored = kernels_of(worker->job, r->index)
                              ->insert(&r->index->table, batch, r->mixed,
                                       r->row_slots ? r->row_slots + r->rows_seen : NULL);
    r->keys = stored == SIZE_MAX ? SIZE_MAX : r->keys + stored;
    r->rows_seen += batch->count;
    r->mixed = jb_min(stored, batch->count - stored) * RARE_KIND > batch->count;
}

static void mark_filled_slots(const jb_job *job, const region *r) {
    static const uint8_t ramp[16] = {[0] = JB_MARK_UNMATCHED, JB_MARK_UNMATCHED, JB_MARK_UNMATCHED,
                                     JB_MARK_UNMATCHED,       JB_MARK_UNMATCHED, JB_MARK_UNMATCHED,
                                     JB_MARK_UNMATCHED,       JB_MARK_UNMATCHED};
    if (r->index->table.direct) {
        jb_bytes_of_bits(r->index->marks + r->first_bucket,
                         r->index->table.fill + r->first_bucket / 8, r->buckets);
        return;
    }
    const uint8_t *const fill = r->index->table.fill + r->first_bucket;
    const size_t slots = bucket_slots(job), buckets = r->buckets;
    uint8_t *const marks = r->index->marks + r->first_bucket * slots;
    for (size_t i = 0; i < buckets; i++) {
        const uint8_t *const pattern = ramp + 8 - jb_min(fill[i], 8);
        if (slots == 4)
            memcpy(marks + i * 4, pattern, 4);
        else
            memcpy(marks + i * 8, pattern, 8);
    }
}

static void fill_region(jb_worker *worker, region *r) {
    kernels_of(worker->job, r->index)->clear(&r->index->table, r->first_bucket, r->buckets);
    jb_read(worker, r->rows, insert_batch, r);
    r->rows = jb_quietly(r->rows);
    if (r->index->marks)
        mark_filled_slots(worker->job, r);
}

typedef struct {
    jb_grouping grouping;
    const uint32_t *slots; // of the next batch
} placing;

static void place_batch(jb_worker *worker, const jb_batch *batch, void *context) {
    placing *const p = context;
    worker->job->kernels->place_rows(&p->grouping, p->slots, batch);
    p->slots += batch->count;
}

static void group_region(jb_worker *worker, region *r) {
    jb_job *const job = worker->job;
    const jb_index *const index = r->index;
    const size_t each = index->table.direct ? 1 : bucket_slots(job), slots = r->buckets * each;
    const size_t bytes = (slots + JB_OVERRUN) * sizeof(uint32_t);
    const jb_grouping grouping = {r->first_bucket * each, slots,
                                  jb_reserve(&job->arena, &worker->scratch[0], bytes, job->error),
                                  index->runs};
    if (!grouping.counts)
        return;
    memset(grouping.counts, 0, bytes);
    job->kernels->count_rows(&grouping, r->row_slots, r->rows_seen);
    r->longest_run = kernels_of(job, index)->lay_out(&index->table, &grouping, r->first_run);
    jb_read(worker, r->rows, place_batch, &(placing){grouping, r->row_slots});
}

// Room for the slot of each of so many rows, if the table will have values.
static uint32_t *reserve_row_slots(jb_job *job, jb_index *index, size_t rows, jb_find need) {
    return need == JB_FIND_HITS ? NULL
                                : jb_reserve(&job->arena, &index->storage.row_slots,
                                             rows * sizeof(uint32_t), job->error);
}

// Makes room for runs if any key repeats and its rows are needed, and tells whether it did.
static bool start_runs(jb_job *job, jb_index *index, region *regions, size_t count) {
    size_t words = 0, keys = 0;
    bool repeats = false;
    for (size_t i = 0; i < count; i++) {
        regions[i].first_run = words;
        words += regions[i].keys + regions[i].rows_seen;
        keys += regions[i].keys;
        repeats |= regions[i].keys < regions[i].rows_seen;
    }
    index->table.full = keys == index->slots;
    if (repeats && index->table.has_values)
        index->runs = jb_job_reserve(job, &index->storage.runs, words);
    return index->runs;
}

// Stores the distinct keys, and leaves their number in the region.
static bool fill_table(jb_worker *worker, region *whole, jb_table_size size, jb_find need,
                       jb_index *index) {
    const jb_key_span span = size.span;
    size_t buckets = buckets_for(worker->job, size.keys, size.spare_bytes, need);
    uint32_t *const row_slots = reserve_row_slots(worker->job, index, whole->rows.rows, need);
    // A new seed also parts keys that one hash cannot tell apart.
    for (uint32_t seed = JB_TABLE_SEED;; seed = jb_next_seed(seed), buckets *= 2) {
        JB_TRY(allocate_table(worker->job, index, span, buckets, seed, need));
        *whole = (region){.index = index,
                          .rows = whole->rows,
                          .buckets = index->table.bucket_count,
                          .row_slots = row_slots};
        fill_region(worker, whole);
        // Past three quarters full, misses would walk far.
        if (span.slots || whole->keys <= index->slots / 4 * 3)
            return true;
    }
}

bool jb_hash_index(jb_worker *worker, jb_piece rows, jb_table_size size, jb_find need,
                   jb_index *index) {
    region whole = {.rows = rows};
    JB_TRY(fill_table(worker, &whole, size, need, index));
    if (start_runs(worker->job, index, &whole, 1)) {
        group_region(worker, &whole);
        index->longest_run = whole.longest_run;
    }
    return !jb_failed(worker->job->error);
}

typedef struct {
    jb_job *job;
    region *regions;
    void (*step)(jb_worker *, region *);
} region_step;

static void step_regions(void *context, size_t begin, size_t end, size_t worker) {
    const region_step *const s = context;
    for (size_t i = begin; i < end; i++)
        s->step(&s->job->workers[worker], &s->regions[i]);
}

// A partition is a fair sample of the distinct keys, however often each repeats, so the smallest
// of a few tells how many every region must hold.
static bool estimate_region_keys(jb_job *job, const jb_piece *partitions, size_t *keys) {
    jb_index trial = {0};
    region sample = {.rows = partitions[partitions[1].rows < partitions[0].rows]};
    JB_TRY(fill_table(job->workers, &sample, (jb_table_size){.keys = sample.rows.rows},
                      JB_FIND_HITS, &trial));
    *keys = sample.keys;
    return true;
}

bool jb_hash_index_parallel(jb_job *job, bool quiet, jb_table_size size, jb_find need,
                            jb_index *index) {
    jb_piece rows = jb_whole(&job->inputs[job->build]);
    rows.quiet = quiet;
    const jb_key_span span = size.span;
    const jb_partitioning how = jb_table_partitioning(job, span, need, 0, 1);
    const size_t count = how.count;
    if (count <= JB_MOST_SERIAL_REGIONS)
        return jb_hash_index(job->workers, rows, size, need, index);

    const jb_piece *const partitions =
        quiet ? jb_partition(job, rows, &how) : jb_partition_side(job, job->build, &how);
    region *const regions = jb_job_allocate(job, count * sizeof *regions);
    size_t keys = 0;
    JB_TRY(partitions && regions && (span.slots || estimate_region_keys(job, partitions, &keys)));
    const size_t buckets = span.slots ? (size_t)1 << how.shift
                                      : buckets_for(job, keys, size.spare_bytes / count, need);
    uint32_t *row_slots = reserve_row_slots(job, index, size.keys, need);
    JB_TRY(allocate_table(job, index, span, count * buckets, JB_PARTITION_SEED, need));
    for (size_t i = 0; i < count; i++) {
        regions[i] = (region){.index = index,
                              .rows = partitions[i],
                              .first_bucket = i * buckets,
                              .buckets = jb_min(buckets, index->table.bucket_count - i * buckets),
                              .row_slots = row_slots};
        row_slots = row_slots ? row_slots + partitions[i].rows : NULL;
    }
    jb_parallel(job->pool, count, 1, step_regions, &(region_step){job, regions, fill_region});
    for (size_t i = 0; i < count; i++)
        if (regions[i].keys == SIZE_MAX) // only keys chosen against this hash get here
            return jb_hash_index(job->workers, jb_merge_partitions(partitions, count), size, need,
                                 index);

    if (start_runs(job, index, regions, count))
        jb_parallel(job->pool, count, 1, step_regions, &(region_step){job, regions, group_region});
    for (size_t i = 0; i < count; i++)
        index->longest_run = jb_max(index->longest_run, regions[i].longest_run);
    return !jb_failed(job->error);
}

void jb_hash_find(const jb_job *job, const jb_index *index, const jb_batch *batch, jb_find need,
                  jb_found *found) {
    kernels_of(job, index)->find(&index->table, batch, need, found);
}

static void probe_batch(jb_worker *worker, const jb_batch *batch, void *context) {
    const jb_index *const index = context;
    jb_found found;
    jb_hash_find(worker->job, index, batch, jb_index_need(worker->job), &found);
    jb_match(worker, index, batch, &found);
}

void jb_hash_probe(jb_worker *worker, const jb_index *index, jb_piece rows) {
    jb_read(worker, rows, probe_batch, (void *)index);
}
