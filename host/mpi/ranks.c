#include "mpi/ranks.h"

size_t jb_message_bytes = 1 << 30;

// The error that counts is the first rank's that ends the sweep, or else the first of all.
bool jb_agree(jb_error *error) {
    static bool all_know;
    const bool failed = jb_failed(error);
    if (failed && all_know)
        return false;
    const int ranks = (int)jb_cluster.ranks, none = 2 * ranks;
    int least[2] = {failed ? (int)jb_cluster.rank + ranks * error->out_of_memory : none, failed};
    MPI_Allreduce(MPI_IN_PLACE, least, 2, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (!(all_know = least[0] != none))
        return true;
    const int culprit = least[0] % ranks;
    MPI_Bcast(error, sizeof *error, MPI_BYTE, culprit, MPI_COMM_WORLD);
    if (!least[1] && culprit) {
        jb_error named = {.out_of_memory = error->out_of_memory};
        snprintf(named.message, sizeof named.message, "rank %d: %.1000s", culprit, error->message);
        snprintf(error->message, sizeof error->message, "%s", named.message);
    }
    return false;
}

bool jb_share(void *data, size_t bytes, jb_error *error) {
    JB_TRY(jb_agree(error));
    MPI_Bcast(data, (int)bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
    return true;
}

bool jb_reduce(void *values, size_t count, MPI_Datatype type, MPI_Op operation, jb_error *error) {
    JB_TRY(jb_agree(error));
    MPI_Allreduce(MPI_IN_PLACE, values, (int)count, type, operation, MPI_COMM_WORLD);
    return true;
}

bool jb_sum(double *values, size_t count, jb_error *error) {
    return jb_reduce(values, count, MPI_DOUBLE, MPI_SUM, error);
}

// The bytes of a slice's next message, when `done` have gone.
static jb_slice message_of(jb_slice slice, size_t width, size_t done) {
    const size_t bytes = slice.count * width;
    return (jb_slice){slice.first * width + jb_min(done, bytes),
                      jb_min(bytes - jb_min(done, bytes), jb_message_bytes)};
}

// At each step every rank sends to one other and receives from one, so no two share a link.
size_t jb_swap_slices(const void *from, const jb_slice *out, void *to, const jb_slice *in,
                      size_t width) {
    const size_t self = jb_cluster.rank, ranks = jb_cluster.ranks;
    size_t sent = 0;
    for (size_t step = 1; step < ranks; step++) {
        const size_t source = (self + ranks - step) % ranks, target = (self + step) % ranks;
        const size_t longer = jb_max(in[source].count, out[target].count) * width;
        for (size_t done = 0; done < longer; done += jb_message_bytes) {
            const jb_slice coming = message_of(in[source], width, done),
                           going = message_of(out[target], width, done);
            MPI_Sendrecv((const char *)from + going.first, (int)going.count, MPI_BYTE,
                         going.count ? (int)target : MPI_PROC_NULL, 0, (char *)to + coming.first,
                         (int)coming.count, MPI_BYTE, coming.count ? (int)source : MPI_PROC_NULL, 0,
                         MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            sent += going.count;
        }
    }
    return sent;
}
