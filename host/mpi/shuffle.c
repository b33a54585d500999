// Keys fall into slots, and each slot has a rank to which both sides send its rows. A slot that a
// sample shows to be hot has none: its larger side stays where it is, and the other is broadcast.
// Slots share no key, so these are three joins that need know nothing of each other.
#include "kernels/cpu/mask.h"
#include "mpi/split.h"

enum {
    // So many slots that little else shares one with a hot key.
    SLOTS_PER_RANK = 1024,
    // A slot is hot if it has this part of a rank's share of a side, and enough samples to tell.
    HOT_PART = 16,
    FEWEST_HOT_SAMPLES = 16,
};

// The bins after those of the ranks. The first two are of the hot slots in which that side stays.
enum { BIN_UNUSABLE = 2, OTHER_BINS };

typedef struct {
    jb_mpi_job *job;
    int slot_bits;
    uint16_t *bin_of_slot;
    bool any_hot[2];
    jb_table arrived[2], kept[OTHER_BINS][2];
} shuffle;

// The samples of each slot, and then how many there were in all.
static void sample(const shuffle *sh, jb_side side, uint32_t *samples) {
    jb_key_batch batch = {0};
    for (size_t run = 0; run < JB_SAMPLE_RUNS; run++) {
        const jb_slice rows = jb_sample_run(sh->job, side, run);
        jb_read_keys(sh->job, side, rows, &batch);
        JB_FOR_EACH_ROW (i, &batch.usable) {
            samples[jb_slot_of(batch.words.words[i], sh->slot_bits)]++;
        }
        samples[(size_t)1 << sh->slot_bits] += rows.count;
    }
}

static bool find_hot_slots(shuffle *sh, size_t slots) {
    jb_slices *const s = &sh->job->slices;
    uint32_t *const samples =
        jb_allocate_zeroed(&s->arena, 2 * (slots + 1) * sizeof *samples, s->error);
    JB_TRY(samples);
    uint32_t *const of[2] = {samples, samples + slots + 1};
    sample(sh, JB_LEFT, of[JB_LEFT]);
    sample(sh, JB_RIGHT, of[JB_RIGHT]);
    JB_TRY(jb_reduce(samples, 2 * (slots + 1), MPI_UINT32_T, MPI_SUM, s->error));
    size_t least[2];
    double weight[2];
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++) {
        least[side] = jb_max(of[side][slots] / (HOT_PART * jb_cluster.ranks), FEWEST_HOT_SAMPLES);
        weight[side] = (double)s->whole->tables[side]->rows / (double)jb_max(of[side][slots], 1);
    }
    for (size_t slot = 0; slot < slots; slot++) {
        const uint32_t left = of[JB_LEFT][slot], right = of[JB_RIGHT][slot];
        if (left < least[JB_LEFT] && right < least[JB_RIGHT])
            continue;
        const jb_side stays =
            left * weight[JB_LEFT] >= right * weight[JB_RIGHT] ? JB_LEFT : JB_RIGHT;
        sh->bin_of_slot[slot] = (uint16_t)(jb_cluster.ranks + stays);
        sh->any_hot[stays] = true;
    }
    return true;
}

static bool assign_slots(shuffle *sh) {
    jb_slices *const s = &sh->job->slices;
    while (((size_t)1 << sh->slot_bits) < SLOTS_PER_RANK * jb_cluster.ranks)
        sh->slot_bits++;
    const size_t slots = (size_t)1 << sh->slot_bits;
    JB_TRY(sh->bin_of_slot = jb_allocate(&s->arena, slots * sizeof *sh->bin_of_slot, s->error));
    for (size_t slot = 0; slot < slots; slot++)
        sh->bin_of_slot[slot] = (uint16_t)(slot * jb_cluster.ranks >> sh->slot_bits);
    return !sh->job->spreads_hot_keys || find_hot_slots(sh, slots);
}

// The rows that are for this rank go straight to their place among those that will arrive.
static bool deal(shuffle *sh, jb_split *split) {
    jb_slices *const s = &sh->job->slices;
    const size_t ranks = jb_cluster.ranks, self = jb_cluster.rank;
    const jb_table *const own = &s->own[split->side];
    jb_table leaving, *const arrived = &sh->arrived[split->side];
    jb_slice *out, *in;
    jb_destination *const to = jb_allocate(&split->arena, split->bins * sizeof *to, s->error);
    JB_TRY(to && jb_split_rows(split) && jb_exchange_counts(sh->job, split->counts, &out, &in));
    JB_TRY(jb_table_like(s, &leaving, own, out[ranks - 1].first + out[ranks - 1].count,
                         &split->arena) &&
           jb_table_like(s, arrived, own, in[ranks - 1].first + in[ranks - 1].count, &s->arena));
    const jb_arrays outgoing = jb_arrays_of(s, &leaving), incoming = jb_arrays_of(s, arrived);
    for (size_t rank = 0; rank < ranks; rank++)
        to[rank] = rank == self ? (jb_destination){&incoming, in[self].first}
                                : (jb_destination){&outgoing, out[rank].first};
    for (size_t i = 0; i < OTHER_BINS; i++)
        JB_TRY(jb_table_for_bin(split, ranks + i, &sh->kept[i][split->side], &to[ranks + i]));
    jb_move_rows(split, to);
    jb_note_memory(sh->job, split->arena.bytes);
    JB_TRY(jb_agree(s->error));
    jb_send_rows(sh->job, &leaving, out, arrived, in);
    return true;
}

static bool exchange_side(shuffle *sh, jb_side side) {
    jb_split split = {.job = sh->job,
                      .side = side,
                      .bins = jb_cluster.ranks + OTHER_BINS,
                      .bin_of_slot = sh->bin_of_slot,
                      .slot_bits = sh->slot_bits,
                      .keeps_unusable = jb_types[sh->job->slices.query.type].emits.unmatched[side]};
    const bool dealt = deal(sh, &split);
    jb_arena_release(&split.arena);
    return dealt;
}

bool jb_shuffle_join(jb_mpi_job *job) {
    shuffle sh = {.job = job};
    JB_TRY(jb_make_shared_filter(job) && assign_slots(&sh) && exchange_side(&sh, JB_LEFT) &&
           exchange_side(&sh, JB_RIGHT));
    // The hot joins wait for the other ranks, so they come while all are still in step.
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++)
        JB_TRY(!sh.any_hot[side] || jb_join_everywhere(job, sh.kept[side], jb_other(side)));
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++)
        JB_TRY(jb_emit_alone(job, &sh.kept[BIN_UNUSABLE][side], side, NULL));
    return jb_join_here(job, sh.arrived, job->slices.query.type);
}
