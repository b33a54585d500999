// Conditions on a batch of rows. Plain comparisons run in vectors, and the rest in
// table/evaluate.c.
#pragma once

#include "join/cpu/job.h"

// The rows that satisfy a condition, given each side's row numbers; NULL for a side that is padded
// or not named.
jb_mask jb_test_rows(const jb_job *job, const jb_condition *condition, const void *const words[2],
                     size_t count);

// Keeps the rows of a mask, by pointing `words` into `room`, and returns how many they are.
size_t jb_keep_selected(const jb_job *job, const jb_mask *kept, const void *words[2], size_t count,
                        jb_words room[2]);

// The same for those that satisfy a condition.
size_t jb_keep_rows(const jb_job *job, const jb_condition *condition, const void *words[2],
                    size_t count, jb_words room[2]);
