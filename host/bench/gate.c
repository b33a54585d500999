#include "bench/gate.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench/display.h"
#include "bench/sampler.h"
#include "bench/sequential.h"

// A sample is the fastest of these, which on a busy machine varies about half as much as their
// median. More would add little, since processes differ by more than their repetitions do.
enum { REPETITIONS = 9 };

enum { TIME, MEMORY, QUANTITIES };

typedef struct {
    jb_change *change;
    const char **arguments; // that make `run` take this case alone
    jb_trial trials[QUANTITIES];
    double seconds[2][JB_MOST_SCREENING_PAIRS + JB_MOST_CONFIRMING_PAIRS];
} contest;

typedef struct {
    jb_changes *changes;
    const jb_gate_plan *plan;
    jb_sampler sampler;
    size_t count;
    contest *contests;
    jb_error *error;
} gate;

static bool blame_baseline(const gate *g, const char *complaint) {
    return JB_FAIL(g->error, "the baseline %s failed: %s", g->changes->sources[JB_OLD], complaint);
}

static const char *keep(const gate *g, const char *text) {
    return text ? jb_format(&g->changes->arena, g->error, "%s", text) : NULL;
}

static jb_outcome outcome_of(const jb_sample *failed) {
    return failed->ending == JB_SAMPLE_CRASHED ? JB_CHANGE_CRASHED : JB_CHANGE_VANISHED;
}

// Cases that a failed survey did not reach are tried alone after a crash, and are gone after a
// refusal. The failure stands even if no case repeats it.
static void record_failed_survey(const gate *g, const jb_sample *survey) {
    jb_changes *const changes = g->changes;
    for (jb_change *c = changes->cases; c < changes->cases + changes->count; c++)
        if (c->outcome == JB_CHANGE_VANISHED && !c->note && survey->ending == JB_SAMPLE_CRASHED)
            c->outcome = JB_CHANGE_INCONCLUSIVE;
    changes->cases[changes->count++] = (jb_change){.name = "all cases in one process",
                                                   .title = "all cases in one process",
                                                   .outcome = outcome_of(survey),
                                                   .note = keep(g, survey->complaint),
                                                   .time.estimate = NAN,
                                                   .memory.estimate = NAN};
}

// Each program runs all its cases once. That tells which it has, finds wrong results early, and
// leaves its pages and its compiled OpenCL kernels cached. These times are not used.
static bool survey(const gate *g) {
    jb_sample samples[2] = {0};
    for (jb_age age = JB_OLD; age <= JB_NEW; age++) {
        jb_show_progress(age, 2, "running every case once");
        const bool taken = jb_take_sample(&samples[age], &g->sampler, g->changes->sources[age],
                                          g->plan->cases, 1, g->error);
        g->changes->runs[age] = samples[age].run;
        JB_TRY(taken);
    }
    if (samples[JB_OLD].ending == JB_SAMPLE_REFUSED && samples[JB_NEW].ending == JB_SAMPLE_REFUSED)
        return JB_FAIL(g->error, "%s", samples[JB_NEW].complaint);
    if (samples[JB_OLD].ending != JB_SAMPLE_FINISHED)
        return blame_baseline(g, samples[JB_OLD].complaint);
    JB_TRY(jb_match_cases(g->changes, g->error));
    if (samples[JB_NEW].ending != JB_SAMPLE_FINISHED)
        record_failed_survey(g, &samples[JB_NEW]);
    return !jb_failed(g->error);
}

// A name is its case's flags: a:1/b:2 is --a 1 --b 2.
static const char **arguments_for(const char *name, jb_arena *arena, jb_error *error) {
    const char **const arguments =
        jb_allocate_zeroed(arena, (2 * strlen(name) + 1) * sizeof(char *), error);
    for (const char **next = arguments; arguments && *name; name += *name == '/') {
        const int flag = (int)strcspn(name, ":/"), part = (int)strcspn(name, "/");
        const int value = flag + (flag < part);
        *next++ = jb_format(arena, error, "--%.*s", flag, name);
        *next++ = jb_format(arena, error, "%.*s", part - value, name + value);
        name += part;
    }
    return jb_failed(error) ? NULL : arguments;
}

static bool list_contests(gate *g) {
    jb_changes *const changes = g->changes;
    JB_TRY(g->contests =
               jb_allocate_zeroed(&changes->arena, changes->count * sizeof(contest), g->error));
    for (jb_change *c = changes->cases; c < changes->cases + changes->count; c++) {
        if (c->outcome != JB_CHANGE_INCONCLUSIVE)
            continue;
        contest *const next = &g->contests[g->count++];
        next->change = c;
        JB_TRY(next->arguments = arguments_for(c->name, &changes->arena, g->error));
    }
    return true;
}

static bool is_open(const contest *c) {
    return c->change->outcome == JB_CHANGE_INCONCLUSIVE &&
           !(c->trials[TIME].decided && c->trials[MEMORY].decided);
}

// Closes the case unless both samples have a time for it.
static bool check_pair(const gate *g, jb_change *c, const jb_sample samples[2]) {
    const jb_sample *const old_sample = &samples[JB_OLD], *const new_sample = &samples[JB_NEW];
    const jb_saved_case *const before = jb_saved_find(&old_sample->run, c->name);
    const jb_saved_case *const after = jb_saved_find(&new_sample->run, c->name);
    if (old_sample->ending != JB_SAMPLE_FINISHED)
        return blame_baseline(g, old_sample->complaint);
    if (!before)
        return JB_FAIL(g->error, "the baseline did not run %s when asked for it alone", c->name);
    if (after && after->wrong) {
        c->outcome = JB_CHANGE_WRONG;
    } else if (new_sample->ending != JB_SAMPLE_FINISHED) {
        c->outcome = outcome_of(new_sample);
        c->note = keep(g, new_sample->complaint);
    } else if (!after) {
        c->outcome = JB_CHANGE_VANISHED;
        c->note = keep(g, jb_skip_reason(&new_sample->run, c->name));
    } else if (before->wrong) {
        c->outcome = JB_CHANGE_ADDED;
        c->note = "the old result was wrong";
    }
    return !jb_failed(g->error);
}

static bool record_pair(const gate *g, contest *c, const jb_sample samples[2]) {
    const size_t pair = c->change->pairs++;
    const jb_saved_case *sides[2];
    for (jb_age age = JB_OLD; age <= JB_NEW; age++) {
        sides[age] = jb_saved_find(&samples[age].run, c->change->name);
        c->seconds[age][pair] = sides[age]->seconds[0];
    }
    const double changes[QUANTITIES] = {log(c->seconds[JB_NEW][pair] / c->seconds[JB_OLD][pair]),
                                        jb_memory_change(sides[JB_OLD], sides[JB_NEW])};
    if (isnan(changes[MEMORY]))
        c->trials[MEMORY] = (jb_trial){.decided = true, .interval.estimate = NAN};
    for (size_t i = 0; i < QUANTITIES; i++)
        JB_TRY(jb_trial_add(&c->trials[i], changes[i], g->changes->margin, QUANTITIES * g->count,
                            g->error));
    return true;
}

// A coin picks which side goes first. That is what makes the signs of identical programs' changes
// independent and even, whatever the machine does meanwhile.
static bool take_pair(const gate *g, contest *c) {
    jb_sample samples[2] = {0};
    bool taken = true;
    for (size_t first = (size_t)random() % 2, turn = 0; taken && turn < 2; turn++)
        taken =
            jb_take_sample(&samples[first ^ turn], &g->sampler, g->changes->sources[first ^ turn],
                           c->arguments, REPETITIONS, g->error);
    taken =
        taken && check_pair(g, c->change, samples) && (!is_open(c) || record_pair(g, c, samples));
    jb_saved_release(&samples[JB_OLD].run);
    jb_saved_release(&samples[JB_NEW].run);
    return taken;
}

// Each round takes a pair of every open case, in a new order, so that a bad spell of the machine is
// spread over the cases.
static bool take_rounds(const gate *g, double deadline) {
    contest **const open = jb_allocate(&g->changes->arena, g->count * sizeof(contest *), g->error);
    JB_TRY(open);
    for (size_t i = 0; i < g->count; i++)
        open[i] = &g->contests[i];
    for (size_t count = g->count, waiting = 0; count > 0 && jb_now() < deadline;) {
        waiting = waiting ? waiting : count;
        const size_t pick = (size_t)random() % waiting--;
        contest *const c = open[pick];
        open[pick] = open[waiting];
        open[waiting] = c;
        jb_show_progress(g->count - count, g->count, c->change->title);
        JB_TRY(take_pair(g, c));
        if (!is_open(c))
            open[waiting] = open[--count];
    }
    return true;
}

static void conclude(contest *c) {
    jb_change *const change = c->change;
    if (change->outcome != JB_CHANGE_INCONCLUSIVE)
        return;
    const jb_trial *const time = &c->trials[TIME], *const memory = &c->trials[MEMORY];
    if (is_open(c) && !change->note)
        change->note = "the time ran out";
    if (!change->pairs)
        return;
    for (jb_age age = JB_OLD; age <= JB_NEW; age++) {
        jb_sort_numbers(c->seconds[age], change->pairs);
        change->seconds[age] = jb_quantile(c->seconds[age], change->pairs, 0.5);
    }
    change->time = time->interval;
    change->memory = memory->interval;
    change->outcome = jb_max(time->outcome, memory->outcome);
    if (!change->note && change->outcome == JB_CHANGE_INCONCLUSIVE && time->suspect)
        change->note = "suspected, but neither confirmed nor cleared";
    if (!change->note && memory->outcome == JB_CHANGE_REGRESSED)
        change->note = "peak memory grew";
}

bool jb_gate(jb_changes *changes, const jb_gate_plan *plan, jb_error *error) {
    gate g = {.changes = changes, .plan = plan, .error = error};
    const double start = jb_now();
    srandom((unsigned)fmod(start * 1e6, 1e9) ^ (unsigned)getpid());
    changes->gated = true;
    JB_TRY(jb_sampler_open(&g.sampler, plan->options, plan->timeout, error));
    const bool sampled = survey(&g) && list_contests(&g) && take_rounds(&g, start + plan->seconds);
    jb_clear_progress();
    jb_sampler_close(&g.sampler);
    for (size_t i = 0; sampled && i < g.count; i++)
        conclude(&g.contests[i]);
    return sampled;
}
