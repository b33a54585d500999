// Running `joinbench run` as a process of its own, and reading what it wrote.
#pragma once

#include <limits.h>

#include "bench/saved.h"

// A process has one at a time. While it is open, a signal that would end the process first stops
// the sample; closing removes the scratch files, and lets the signal act.
typedef struct {
    const char *const *options; // for every sample; ends with NULL
    unsigned timeout;           // seconds
    char folder[PATH_MAX], results[PATH_MAX + 16], log[PATH_MAX + 16];
} jb_sampler;

// Close it if this succeeds.
bool jb_sampler_open(jb_sampler *sampler, const char *const *options, unsigned timeout,
                     jb_error *error);
void jb_sampler_close(jb_sampler *sampler);

typedef enum { JB_SAMPLE_FINISHED, JB_SAMPLE_REFUSED, JB_SAMPLE_CRASHED } jb_ending;

// Starts zeroed.
typedef struct {
    jb_ending ending;
    char complaint[1024]; // why it did not finish
    jb_saved_run run;     // whatever it saved; release it in any case
} jb_sample;

// `arguments` choose the cases, and end with NULL. Fails only if the program cannot be started, or
// the user interrupts.
bool jb_take_sample(jb_sample *sample, const jb_sampler *sampler, const char *program,
                    const char *const *arguments, unsigned repetitions, jb_error *error);
