// What spoils a measurement. Each warning is a line of the context's `warnings`.
#pragma once

#include "bench/machine.h"

// The time spent on the machine's usable cores so far.
typedef struct {
    double clock, others; // the second by other processes and virtual machines
} jb_load;

jb_load jb_load_now(const jb_machine *machine);

// Warns of the governor, of huge pages and of too little memory to measure the ceilings.
void jb_warn_of_settings(json_t *context, const jb_machine *machine);

// Warns if others have had much of the cores since then, unless that has been said.
void jb_warn_of_load(json_t *context, const jb_machine *machine, jb_load since);

// The list, which is added if a file lacks it. NULL if memory has run out.
json_t *jb_warnings_of(json_t *context);

// Takes over a warning, and adds it unless there is one on its subject: the words before the colon.
void jb_warn(json_t *context, json_t *warning);
