#include "join/cpu/search.h"

// Few enough to be searched in two or three steps, within a cache line or two.
enum { WORDS_PER_DIGIT = 2 };

static size_t digit_of(const jb_directory *d, int64_t value) {
    const int64_t clamped = value < d->range.low    ? d->range.low
                            : value > d->range.high ? d->range.high
                                                    : value;
    return ((uint64_t)clamped - (uint64_t)d->range.low) >> d->shift;
}

bool jb_make_directory(jb_job *job, jb_directory *directory, const jb_kernels *kernels,
                       const void *words, size_t count) {
    const jb_array array = {words, kernels->width};
    jb_directory d = {.kernels = kernels,
                      .words = words,
                      .range = {jb_array_at(array, 0), jb_array_at(array, count - 1)}};
    while (digit_of(&d, d.range.high) > count / WORDS_PER_DIGIT + 1)
        d.shift++;
    const size_t digits = digit_of(&d, d.range.high) + 1;
    JB_TRY(d.starts = jb_allocate_zeroed(&job->arena, digits * sizeof *d.starts, job->error));
    for (size_t i = 0; i < count; i++) // for now, where each digit's words end
        d.starts[digit_of(&d, jb_array_at(array, i))] = (uint32_t)i + 1;
    for (size_t digit = 0, start = 0; digit < digits; digit++) {
        const size_t end = jb_max(d.starts[digit], start);
        d.starts[digit] = (uint32_t)start;
        d.window = jb_max(d.window, end - start);
        start = end;
    }
    for (size_t digit = digits; digit-- > 0 && d.starts[digit] > count - d.window;)
        d.starts[digit] = (uint32_t)(count - d.window);
    *directory = d;
    return true;
}

void jb_count_below(const jb_directory *directory, const int64_t *values, size_t count,
                    uint32_t *places) {
    const jb_directory d = *directory;
    for (size_t i = 0; i < count; i++)
        places[i] = d.starts[digit_of(&d, values[i])];
    d.kernels->count_below(places, d.words, d.window, values, count);
}
