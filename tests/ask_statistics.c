// Puts the statistics within reach of test_statistics.py. Each line of input is a request, a
// parameter and lists of numbers, each after its length; each gets a line of output.
#include <stdio.h>
#include <string.h>

#include "bench/sequential.h"

enum { MOST_NUMBERS = 1024 };

typedef struct {
    size_t count;
    double numbers[MOST_NUMBERS];
} list;

static bool read_list(list *l) {
    JB_TRY(scanf("%zu", &l->count) == 1 && l->count <= MOST_NUMBERS);
    for (size_t i = 0; i < l->count; i++)
        JB_TRY(scanf("%lf", &l->numbers[i]) == 1);
    return true;
}

// Prints the outcome, and how many pairs it took. The second list is the number of trials.
static bool run_trial(double margin, const list *changes, const list *trials, jb_error *error) {
    jb_trial trial = {0};
    size_t pairs = 0;
    while (!trial.decided)
        JB_TRY(pairs < changes->count && jb_trial_add(&trial, changes->numbers[pairs++], margin,
                                                      (size_t)trials->numbers[0], error));
    return printf("%d %zu\n", trial.outcome, pairs) > 0;
}

static bool answer(const char *request, double parameter, jb_error *error) {
    static list a, b;
    jb_interval interval;
    JB_TRY(read_list(&a) && read_list(&b));
    if (strcmp(request, "trial") == 0)
        return run_trial(parameter, &a, &b, error);
    JB_TRY(strcmp(request, "paired") == 0
               ? jb_paired_interval(&interval, a.numbers, a.count, parameter, error)
               : jb_shift_interval(&interval, a.numbers, a.count, b.numbers, b.count, parameter,
                                   error));
    return printf("%.17g %.17g %.17g\n", interval.estimate, interval.low, interval.high) > 0;
}

int main(void) {
    char request[16];
    for (double parameter; scanf("%15s %lf", request, &parameter) == 2;)
        if (!answer(request, parameter, &(jb_error){0}))
            return 1;
    return 0;
}
