#include "bench/sequential.h"

#include <math.h>

#include "runtime/basics.h"

// Two-sided risks: 5% at each end. The first is each interval's own, and the second is shared by
// every look at every trial.
static const double CLEARING_RISK = 0.1, CONVICTING_RISK = 0.1;

enum { FEWEST_PAIRS = 6 };

// A suspect can be convicted only at these counts. Twelve are the fewest whose ranks can bear the
// shared risk of a small suite.
static const size_t looks[] = {12, 18, 27, 40, 60, JB_MOST_CONFIRMING_PAIRS};

static void screen(jb_trial *t, double margin) {
    const bool last = t->count == JB_MOST_SCREENING_PAIRS;
    const bool moved = t->interval.low > 0 || t->interval.high < 0;
    t->suspect = fabs(t->interval.estimate) > margin && (moved || last);
    if (t->suspect)
        t->count = 0;
    else
        t->decided = last;
}

static bool confirm(jb_trial *t, double margin, size_t trials, jb_error *error) {
    size_t look = 0;
    while (looks[look] < t->count)
        look++;
    if (looks[look] != t->count)
        return true;
    jb_interval strict;
    const size_t shares = trials * JB_COUNT(looks);
    JB_TRY(
        jb_paired_interval(&strict, t->changes, t->count, CONVICTING_RISK / (double)shares, error));
    t->outcome = jb_judge(strict, margin);
    t->decided = t->outcome != JB_CHANGE_INCONCLUSIVE || t->count == JB_MOST_CONFIRMING_PAIRS;
    if (t->decided)
        t->interval = strict;
    return true;
}

bool jb_trial_add(jb_trial *t, double change, double margin, size_t trials, jb_error *error) {
    if (t->decided)
        return true;
    t->changes[t->count++] = change;
    t->outcome = JB_CHANGE_INCONCLUSIVE;
    if (t->suspect && t->count < FEWEST_PAIRS)
        return true;
    JB_TRY(jb_paired_interval(&t->interval, t->changes, t->count, CLEARING_RISK, error));
    if (t->count < FEWEST_PAIRS)
        return true;
    if (jb_judge(t->interval, margin) == JB_CHANGE_SAME) {
        t->outcome = JB_CHANGE_SAME;
        t->decided = true;
    } else if (t->suspect) {
        return confirm(t, margin, trials, error);
    } else {
        screen(t, margin);
    }
    return true;
}
