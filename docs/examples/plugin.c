// A textbook hash join with chained buckets, as a plug-in.
//
//   cc -O2 -shared -fPIC plugin.c $(pkg-config --cflags joinbench) -o chained.so
//   joinbench verify --plugin chained.so
//   joinbench run --plugin chained.so --strategy chained,auto --right-rows 1K..4M*16
#include <string.h>

#include <joinbench.h>

enum { BATCH = 256, MORSEL = 1 << 14 };

// A link is a build row's number plus one, and 0 ends a chain.
typedef struct {
    jb_plugin_job *job;
    int bits;
    uint32_t *heads, *links;
} table;

static uint32_t *head_of(const table *t, int64_t key) {
    return &t->heads[(uint64_t)key * 0x9e3779b97f4a7c15 >> (64 - t->bits)];
}

static void build(void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const table *const t = context;
    for (size_t row = begin; row < end; row++)
        t->links[row] = __atomic_exchange_n(head_of(t, t->job->build.keys[row]), (uint32_t)row + 1,
                                            __ATOMIC_RELAXED);
}

static void probe(void *context, size_t begin, size_t end, size_t worker) {
    const table *const t = context;
    jb_plugin_job *const job = t->job;
    uint32_t build_rows[BATCH], probe_rows[BATCH];
    size_t count = 0;
    for (size_t row = begin; row < end; row++) {
        const int64_t key = job->probe.keys[row];
        for (uint32_t link = *head_of(t, key); link; link = t->links[link - 1]) {
            if (job->build.keys[link - 1] != key)
                continue;
            build_rows[count] = link - 1;
            probe_rows[count] = (uint32_t)row;
            if (++count == BATCH) {
                job->emit(job, worker, build_rows, probe_rows, count);
                count = 0;
            }
            if (job->one_match_is_enough)
                break;
        }
    }
    job->emit(job, worker, build_rows, probe_rows, count);
}

static const char *join(jb_plugin_job *job) {
    table t = {.job = job, .bits = 1};
    while ((size_t)1 << t.bits < job->build.rows)
        t.bits++;
    t.heads = job->allocate(job, sizeof *t.heads << t.bits);
    t.links = job->allocate(job, sizeof *t.links * job->build.rows);
    if (!t.heads || !t.links)
        return "out of memory";
    memset(t.heads, 0, sizeof *t.heads << t.bits);
    job->parallel(job, job->build.rows, MORSEL, build, &t);
    job->parallel(job, job->probe.rows, MORSEL, probe, &t);
    return NULL;
}

const jb_plugin jb_this_plugin = {.abi = JB_PLUGIN_ABI, .name = "chained", .join = join};
