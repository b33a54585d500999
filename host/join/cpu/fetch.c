#include "join/cpu/fetch.h"

#include <string.h>

#include "join/cpu/records.h"

// Rows that span at most this many batches of the table have just been read in order.
enum { LONGEST_SPAN = 4 };

void jb_select(jb_selection *rows, const jb_job *job, jb_side side, const jb_records *records,
               const void *words, size_t count) {
    const bool consecutive = job->kernels->narrow(rows->list, words, count);
    const size_t all = job->query->tables[side]->rows;
    const size_t first = count ? rows->list[0] : 0, last = count ? rows->list[count - 1] : 0;
    rows->count = count;
    rows->stride = records ? records->stride : 0;
    const bool near =
        last - first <= LONGEST_SPAN * JB_BATCH || all * sizeof(int64_t) <= jb_l2_bytes(job) / 2;
    rows->order = records                                  ? JB_ROWS_SCATTERED
                  : consecutive && last + JB_OVERRUN < all ? JB_ROWS_CONSECUTIVE
                  : near                                   ? JB_ROWS_CACHED
                                                           : JB_ROWS_SCATTERED;
}

const void *jb_fetch(const jb_job *job, const jb_selection *rows, const void *values, size_t width,
                     jb_words *room) {
    if (rows->count && rows->order == JB_ROWS_CONSECUTIVE)
        return (const char *)values + rows->list[0] * width;
    jb_kernels_of_width(job, width)
        ->gather(room, values, rows->stride ? rows->stride : width, rows->list, rows->count);
    return room;
}

bool jb_fetch_out(const jb_job *job, const jb_selection *rows, const void *values, size_t width,
                  void *out) {
    if (rows->order == JB_ROWS_CONSECUTIVE || rows->count % JB_LINE_ROWS)
        return false;
    jb_kernels_of_width(job, width)
        ->gather_out(out, values, rows->stride ? rows->stride : width, rows->list, rows->count);
    return true;
}

void jb_fetch_flags(const jb_selection *rows, const uint8_t *flags, uint8_t *restrict out) {
    const size_t stride = jb_max(rows->stride, 1), count = rows->count;
    if (count && rows->order == JB_ROWS_CONSECUTIVE)
        memcpy(out, flags + rows->list[0], count);
    else
        for (size_t i = 0; i < count; i++)
            out[i] = flags[rows->list[i] * stride];
}

void jb_prefetch_texts(const jb_selection *rows, const jb_column *column,
                       const int64_t *references) {
    // A record's texts are in it, unless they are too long.
    const bool inside =
        rows->stride && (size_t)((const char *)column->values - column->heap) < rows->stride;
    for (size_t i = 0; rows->order == JB_ROWS_SCATTERED && !inside && i < rows->count; i++)
        __builtin_prefetch(jb_text_of(column, references[i]).bytes);
}
