// Talking to the other ranks. Only the main thread does, and MPI ends the job if a call fails.
// A rank calls MPI only if nothing that could fail has happened since jb_agree, or others would
// wait for ever.
#pragma once

#include <mpi.h>

#include "bench/cluster.h"
#include "workloads/workload.h"

enum { JB_MOST_RANKS = 4096 };

// No message is longer. The same on all ranks, and no more than an int can count.
extern size_t jb_message_bytes;

// See cluster.h.
bool jb_agree(jb_error *error);
bool jb_share(void *data, size_t bytes, jb_error *error);
bool jb_sum(double *values, size_t count, jb_error *error);

// Agrees, and then replaces each value by its combination over the ranks.
bool jb_reduce(void *values, size_t count, MPI_Datatype type, MPI_Op operation, jb_error *error);

// Sends each other rank its slice in `out` of the items at `from`, and receives its slice in `in`
// of those at `to`. Returns the bytes sent.
size_t jb_swap_slices(const void *from, const jb_slice *out, void *to, const jb_slice *in,
                      size_t width);
