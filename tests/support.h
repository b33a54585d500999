// What the tests of the host code share.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "bench/machine.h"
#include "check/digest.h"
#include "tests/dice.h"
#include "workloads/awkward.h"

extern jb_machine machine;
extern jb_error error;

// The set-up and tear-down of a group of tests.
int open_machine(void **state);
int close_machine(void **state);

#define assert_ok(succeeded)                                                                       \
    do {                                                                                           \
        if (!(succeeded) || jb_failed(&error)) {                                                   \
            fail_msg("%s: %s", #succeeded, error.message);                                         \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

// Checks that the error says this, and clears it.
void assert_error(const char *part);

jb_backend cpu_backend(void);

// The first device, opened anew with at most this much memory. Close it with jb_device_close.
jb_backend device_backend(jb_device *device, const jb_tuning *tuning, size_t memory_bytes);

// GPU-like tuning with tiny tiles, so that a few hundred rows span many of them.
extern const jb_tuning small_tuning;

// Tables, a query on them, and the reference's digest. Starts zeroed.
typedef struct {
    jb_table tables[2];
    jb_query query;
    jb_digest expected;
} problem;

// False if the condition does not suit the type. `text` needs no tables.
bool pose(problem *p, const jb_awkward *join, uint64_t seed, jb_query_text text);
// The same for tables that are there already.
bool pose_query(problem *p, jb_query_text text);
void release_problem(problem *p);

// Runs the problem and fails unless the result is right. False if there is no such combination.
bool check_join(const problem *p, jb_method method, jb_backend backend, jb_profile *profile);
