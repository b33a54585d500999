// A key's range is looked up by its leading digit. A sample decides which digits make a range, so
// uneven keys still give even partitions, and a few outliers do not stretch the digits. Keys
// in tight clusters defeat that, and are partitioned by hash instead, as Spark does with all keys.
#include "join/cpu/ranges.h"

#include "join/cpu/partition.h"

enum {
    // Two bytes each: the lookup table stays in L1.
    MOST_DIGITS = 1 << 13,
    DIGITS_PER_PARTITION = 32,
    SAMPLES_PER_PARTITION = 32,
    // This fraction of the sample at each end is left to the first and the last range.
    OUTLIER_SHARE = 1024,
    CROWDED_PARTITIONS = 8,
};

static size_t digit_of(const jb_partitioning *how, int64_t key) {
    const int64_t clamped = key < how->low ? how->low : key > how->high ? how->high : key;
    return ((uint64_t)clamped - (uint64_t)how->low) >> how->shift;
}

typedef struct {
    int64_t key, unused;
} sample;

// Evenly spaced active rows of both sides, in key order.
static size_t take_sample(jb_job *job, sample *samples, size_t most) {
    const size_t step = (job->inputs[JB_LEFT].rows + job->inputs[JB_RIGHT].rows) / (most - 2) + 1;
    size_t count = 0;
    for (const jb_input *input = job->inputs; input < job->inputs + 2; input++)
        for (size_t row = 0; row < input->rows; row += step) {
            samples[count].key = jb_array_at(input->keys, row);
            count += !input->active || input->active[row];
        }
    uint32_t counters[JB_SORT_COUNTERS];
    job->wide->sort(samples, samples + most, count, counters);
    return count;
}

// Whether some digit has several partitions' worth of different keys, as when they lie in clusters.
static bool is_crowded(const jb_partitioning *how, const sample *samples, size_t count) {
    for (size_t i = 1, keys = 1; i < count; i++) {
        const bool same_digit = digit_of(how, samples[i].key) == digit_of(how, samples[i - 1].key);
        keys = same_digit ? keys + (samples[i].key != samples[i - 1].key) : 1;
        if (keys > CROWDED_PARTITIONS * SAMPLES_PER_PARTITION)
            return true;
    }
    return false;
}

static bool choose_ranges(jb_job *job, jb_partitioning *how, bool *crowded) {
    const size_t most = (size_t)how->count * SAMPLES_PER_PARTITION;
    const size_t digits = jb_min((size_t)how->count * DIGITS_PER_PARTITION, MOST_DIGITS);
    sample *const samples = jb_job_allocate(job, 2 * most * sizeof *samples);
    uint16_t *const of_digit =
        jb_allocate_zeroed(&job->arena, digits * sizeof *of_digit, job->error);
    JB_TRY(samples && of_digit);
    how->of_digit = of_digit;
    const size_t count = take_sample(job, samples, most);
    if (count == 0)
        return true;
    how->low = samples[count / OUTLIER_SHARE].key;
    how->high = samples[count - 1 - count / OUTLIER_SHARE].key;
    while (digit_of(how, how->high) >= digits)
        how->shift++;
    for (size_t digit = 0, below = 0; digit < digits; digit++) {
        while (below < count - 1 && digit_of(how, samples[below].key) < digit)
            below++;
        of_digit[digit] = (uint16_t)(below * how->count / count);
    }
    *crowded = is_crowded(how, samples, count);
    return true;
}

typedef struct {
    const jb_job *job;
    const jb_input *input;
    atomic_bool unsorted;
} order_check;

static void check_morsel(void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    order_check *const check = context;
    const jb_array keys = check->input->keys;
    const size_t first = begin ? begin - 1 : 0;
    if (!check->unsorted &&
        !jb_kernels_of_width(check->job, keys.width)
             ->is_sorted((const char *)keys.values + first * keys.width, end - first))
        check->unsorted = true;
}

static jb_piece *split_sorted(jb_job *job, const jb_input *input, const jb_partitioning *how) {
    jb_piece *const partitions = jb_job_allocate(job, how->count * sizeof *partitions);
    jb_piece rest = jb_whole(input);
    for (size_t partition = 0; partitions && partition < how->count; partition++) {
        size_t low = 0, high = rest.rows;
        while (low < high) {
            const size_t middle = (low + high) / 2;
            if (how->of_digit[digit_of(how, jb_array_at(input->keys, rest.first + middle))] <=
                partition)
                low = middle + 1;
            else
                high = middle;
        }
        partitions[partition] = jb_take(&rest, low);
    }
    return partitions;
}

bool jb_partition_by_range(jb_job *job, const jb_piece *partitions[2], size_t *count) {
    // Sorting a partition needs two copies of it in L2.
    const size_t rows = jb_max(job->inputs[JB_LEFT].rows, job->inputs[JB_RIGHT].rows);
    *count = jb_partition_count(rows * 2 * job->kernels->width, jb_l2_bytes(job) / 4,
                                jb_most_partitions(job));
    jb_partitioning how = {.count = (uint32_t)*count, .by_range = true};
    bool crowded = false, unsorted[2];
    JB_TRY(choose_ranges(job, &how, &crowded));
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++) {
        order_check check = {.job = job, .input = &job->inputs[side]};
        jb_parallel(job->pool, check.input->rows, JB_MORSEL_ROWS, check_morsel, &check);
        unsorted[side] = check.unsorted;
    }
    if (crowded && (unsorted[JB_LEFT] || unsorted[JB_RIGHT]))
        how.by_range = false;
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++) {
        const jb_input *const input = &job->inputs[side];
        JB_TRY(partitions[side] = unsorted[side] || !how.by_range
                                      ? jb_partition_side(job, side, &how)
                                      : split_sorted(job, input, &how));
    }
    return true;
}
