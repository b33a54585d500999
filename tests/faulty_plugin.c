// A plug-in that compares every pair, using all that a job offers. The environment variable FAULT
// names something for it to get wrong.
#include <stdlib.h>
#include <string.h>

#include <joinbench.h>

#ifndef NAME
#define NAME "pairs"
#endif
#ifndef ABI
#define ABI JB_PLUGIN_ABI
#endif

enum { MOST_COMPARISONS = 4, MOST_PAIRS = 1 << 21 };

typedef struct {
    jb_plugin_job *job;
    size_t count;
    jb_plugin_comparison comparisons[MOST_COMPARISONS];
    bool skips_row_0;
} loop;

static bool has_fault(const char *name) {
    const char *const fault = getenv("FAULT");
    return fault && strcmp(fault, name) == 0;
}

static int64_t key_at(const jb_plugin_side *side, size_t row) {
    return side->keys ? side->keys[row] : side->narrow_keys ? side->narrow_keys[row] : 0;
}

static bool match(const loop *l, size_t build, size_t probe) {
    bool holds = key_at(&l->job->build, build) == key_at(&l->job->probe, probe);
    for (const jb_plugin_comparison *c = l->comparisons; holds && c < l->comparisons + l->count;
         c++) {
        const __int128 a = c->build[build], b = (__int128)c->probe[probe] + c->offset;
        holds = strchr(c->op, a < b ? '<' : a > b ? '>' : '=');
    }
    return holds;
}

static void pair_rows(void *context, size_t begin, size_t end, size_t worker) {
    const loop *const l = context;
    for (uint32_t probe = (uint32_t)begin + (!begin && l->skips_row_0); probe < end; probe++)
        for (uint32_t build = 0; build < l->job->build.rows; build++) {
            if (!match(l, build, probe))
                continue;
            l->job->emit(l->job, worker, &build, &probe, 1);
            if (l->job->one_match_is_enough)
                break;
        }
}

static const char *join(jb_plugin_job *job) {
    loop l = {.job = job, .skips_row_0 = has_fault("missing")};
    while (l.count < MOST_COMPARISONS &&
           job->load_comparison(job, l.count, &l.comparisons[l.count]))
        l.count++;
    job->parallel(job, job->probe.rows, 64, pair_rows, &l);
    const uint32_t first = 0, beyond = (uint32_t)job->build.rows, far = UINT32_MAX;
    job->emit(job, 0, &first, &first, has_fault("extra"));
    job->emit(job, 0, &beyond, &first, has_fault("beyond"));
    job->emit(job, 0, &first, &far, has_fault("far"));
    if (has_fault("worker"))
        job->emit(job, job->threads, &first, &first, 1);
    return has_fault("failure") ? "it was told to" : NULL;
}

static const char *decline(const jb_plugin_query *query) {
    return query->build_rows * query->probe_rows > MOST_PAIRS ? "too many pairs"
           : strcmp(query->type, "not_in") == 0               ? "not_in is not its kind of join"
                                                              : NULL;
}

const jb_plugin jb_this_plugin = {
    ABI, NAME, join, decline, .takes_narrow_keys = true, .needs_no_equality = true};
