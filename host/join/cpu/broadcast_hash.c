// One table of the whole build side, probed by every worker straight from the probe columns.
#include "join/cpu/hash_index.h"
#include "join/cpu/schedule.h"

void jb_broadcast_hash(jb_job *job) {
    jb_pairing all = {.probe = jb_whole(&job->inputs[job->probe])};
    if (!jb_hash_index_parallel(job, false, jb_index_need(job), &all.index))
        return;
    jb_end_phase(job->profile, JB_PHASE_BUILD);
    jb_probe_shared(job, &all, 1, jb_hash_probe);
}
