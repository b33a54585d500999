#include <string.h>

#include "mpi/job.h"

enum { MORSEL_BYTES = 1 << 18 };

static jb_slice *new_slices(jb_mpi_job *job) {
    jb_slices *const s = &job->slices;
    return jb_allocate(&s->arena, jb_cluster.ranks * sizeof(jb_slice), s->error);
}

static void transfer(jb_mpi_job *job, const void *from, const jb_slice *out, void *to,
                     const jb_slice *in, size_t width) {
    job->execution->profile.sent_bytes += jb_swap_slices(from, out, to, in, width);
}

bool jb_exchange_counts(jb_mpi_job *job, const size_t *counts, jb_slice **out, jb_slice **in) {
    size_t coming[JB_MOST_RANKS];
    *out = new_slices(job);
    *in = new_slices(job);
    JB_TRY(jb_agree(job->slices.error));
    MPI_Alltoall(counts, 1, MPI_UINT64_T, coming, 1, MPI_UINT64_T, MPI_COMM_WORLD);
    for (size_t rank = 0, sent = 0, received = 0; rank < jb_cluster.ranks; rank++) {
        (*out)[rank] = (jb_slice){sent, rank == jb_cluster.rank ? 0 : counts[rank]};
        (*in)[rank] = (jb_slice){received, coming[rank]};
        sent += (*out)[rank].count;
        received += coming[rank];
    }
    return true;
}

void jb_send_rows(jb_mpi_job *job, const jb_table *from, const jb_slice *out, const jb_table *to,
                  const jb_slice *in) {
    const jb_arrays sources = jb_arrays_of(&job->slices, from),
                    targets = jb_arrays_of(&job->slices, to);
    for (size_t i = 0; i < sources.count; i++)
        transfer(job, sources.of[i].data, out, targets.of[i].data, in, sources.of[i].width);
}

typedef struct {
    uint8_t *to;
    const uint8_t *from;
    size_t bytes, copies;
} copying;

static void copy_morsel(void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const copying *const c = context;
    memcpy(c->to + begin, c->from + begin, end - begin);
}

bool jb_gather_rows(jb_mpi_job *job, const jb_table *own, jb_table *all, jb_slice **places) {
    jb_slices *const s = &job->slices;
    size_t counts[JB_MOST_RANKS];
    jb_slice *out;
    for (size_t rank = 0; rank < jb_cluster.ranks; rank++)
        counts[rank] = own->rows;
    JB_TRY(jb_exchange_counts(job, counts, &out, places));
    for (size_t rank = 0; rank < jb_cluster.ranks; rank++)
        out[rank].first = 0;
    const jb_slice last = (*places)[jb_cluster.ranks - 1];
    JB_TRY(jb_table_like(s, all, own, last.first + last.count, &s->arena) && jb_agree(s->error));
    jb_send_rows(job, own, out, all, *places);
    const jb_arrays from = jb_arrays_of(s, own), to = jb_arrays_of(s, all);
    for (size_t i = 0; i < from.count; i++) {
        char *const place = to.of[i].data + (*places)[jb_cluster.rank].first * to.of[i].width;
        jb_parallel(s->pool, own->rows * from.of[i].width, MORSEL_BYTES, copy_morsel,
                    &(copying){.to = (uint8_t *)place, .from = (const uint8_t *)from.of[i].data});
    }
    return true;
}

static void or_morsel(void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const copying c = *(const copying *)context;
    for (size_t copy = 0; copy < c.copies; copy++)
        for (size_t i = begin; i < end; i++)
            c.to[i] |= c.from[copy * c.bytes + i];
}

void jb_or_copies(jb_pool *pool, uint8_t *to, const uint8_t *from, size_t bytes, size_t copies) {
    jb_parallel(pool, bytes, MORSEL_BYTES, or_morsel, &(copying){to, from, bytes, copies});
}

bool jb_merge_bits(jb_mpi_job *job, uint8_t *bytes, const jb_slice *slices) {
    jb_slices *const s = &job->slices;
    const jb_slice own = slices[jb_cluster.rank];
    const size_t others = jb_cluster.ranks - 1;
    jb_slice *const in = new_slices(job);
    uint8_t *const copies = jb_allocate(&s->arena, others * own.count, s->error);
    JB_TRY(jb_agree(s->error));
    for (size_t rank = 0; rank < jb_cluster.ranks; rank++)
        in[rank] = (jb_slice){(rank - (rank > jb_cluster.rank)) * own.count, own.count};
    transfer(job, bytes, slices, copies, in, 1);
    jb_or_copies(s->pool, bytes + own.first, copies, own.count, others);
    return true;
}

bool jb_merge_all_bits(jb_mpi_job *job, uint8_t *bytes, size_t count) {
    jb_slice *const slices = new_slices(job), *const own = new_slices(job);
    JB_TRY(slices && own);
    for (size_t rank = 0; rank < jb_cluster.ranks; rank++) {
        slices[rank] = jb_slice_of(count, rank, jb_cluster.ranks);
        own[rank] = jb_slice_of(count, jb_cluster.rank, jb_cluster.ranks);
    }
    JB_TRY(jb_merge_bits(job, bytes, slices));
    transfer(job, bytes, own, bytes, slices, 1);
    return true;
}
