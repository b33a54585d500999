// joinbench-mpi: joins the MPI job, fills in jb_cluster, and runs the usual command line.
#include <errno.h>
#include <limits.h>
#include <sched.h>
#include <string.h>

#include "cli/cli.h"
#include "mpi/check.h"
#include "mpi/job.h"

static const char MESSAGE_VARIABLE[] = "JOINBENCH_MESSAGE_BYTES";

static bool bind_to_part(size_t part, size_t parts, jb_error *error) {
    jb_topology topology;
    JB_TRY(jb_topology_load(&topology, error));
    hwloc_obj_t root = hwloc_get_root_obj(topology.hwloc);
    hwloc_cpuset_t sets[JB_MOST_RANKS] = {0};
    hwloc_distrib(topology.hwloc, &root, 1, sets, (unsigned)parts, INT_MAX, 0);
    // Where that is forbidden, the cases that pin will say so.
    hwloc_set_cpubind(topology.hwloc, sets[part], HWLOC_CPUBIND_THREAD);
    for (size_t i = 0; i < parts; i++)
        hwloc_bitmap_free(sets[i]);
    jb_topology_release(&topology);
    return true;
}

// Ranks that were given the same cores divide them, or they would all pin to the same ones.
static bool divide_cores(MPI_Comm machine, jb_error *error) {
    cpu_set_t own = {0}, other;
    sched_getaffinity(0, sizeof own, &own);
    int self;
    MPI_Comm_rank(machine, &self);
    size_t part = 0, parts = 0;
    for (int rank = 0; rank < (int)jb_cluster.ranks_here; rank++) {
        other = own;
        MPI_Bcast(&other, sizeof other, MPI_BYTE, rank, machine);
        parts += CPU_EQUAL(&own, &other);
        part += CPU_EQUAL(&own, &other) && rank < self;
    }
    return parts == 1 || bind_to_part(part, parts, error);
}

static bool describe(bool first_here, jb_error *error) {
    double machines = first_here;
    JB_TRY(jb_sum(&machines, 1, error));
    char library[MPI_MAX_LIBRARY_VERSION_STRING];
    MPI_Get_library_version(library, &(int){0});
    jb_cluster.description =
        json_pack("{ss% sI sI}", "library", library, strcspn(library, ",\n"), "ranks",
                  (json_int_t)jb_cluster.ranks, "machines", (json_int_t)machines);
    return jb_cluster.description || JB_FAIL(error, "out of memory");
}

static bool read_message_bytes(jb_error *error) {
    const char *const text = getenv(MESSAGE_VARIABLE);
    double bytes = (double)jb_message_bytes;
    JB_TRY(!text || jb_parse_count(text, 1, bytes, MESSAGE_VARIABLE, &bytes, error));
    jb_message_bytes = (size_t)bytes;
    return jb_share(&jb_message_bytes, sizeof jb_message_bytes, error);
}

static bool start(jb_error *error) {
    int rank, ranks, rank_here, ranks_here;
    MPI_Comm machine;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &rank_here);
    MPI_Comm_size(machine, &ranks_here);
    if (ranks > 1) // one rank has the whole tables, and nobody to talk to
        jb_cluster = (jb_processes){.rank = (size_t)rank,
                                    .ranks = (size_t)ranks,
                                    .ranks_here = (size_t)ranks_here,
                                    .agree = jb_agree,
                                    .share = jb_share,
                                    .sum = jb_sum,
                                    .stage = jb_mpi_stage,
                                    .run = jb_mpi_run,
                                    .collect = jb_mpi_collect,
                                    .expect = jb_mpi_expect,
                                    .is_right = jb_mpi_is_right,
                                    .print_mismatch = jb_mpi_print_mismatch};
    const bool placed = ranks <= JB_MOST_RANKS
                            ? divide_cores(machine, error)
                            : JB_FAIL(error, "a job may have at most %d ranks", JB_MOST_RANKS);
    MPI_Comm_free(&machine);
    if (rank && !freopen("/dev/null", "w", stdout))
        return JB_FAIL(error, "cannot open /dev/null: %s", strerror(errno));
    return placed && read_message_bytes(error) && describe(rank_here == 0, error);
}

int main(int argc, const char **argv) {
    jb_error error = {0};
    int level;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level);
    if (level < MPI_THREAD_FUNNELED)
        jb_set_error(&error,
                     "this MPI library allows no threads; use one with MPI_THREAD_FUNNELED");
    start(&error);
    const int status = jb_agree(&error) ? jb_main(argc, argv) : jb_complain(&error);
    json_decref(jb_cluster.description);
    MPI_Finalize();
    return jb_cluster.rank ? JB_EXIT_FINE : status;
}
