// The processor's event counters, through perf_event_open. They count in user space, on the thread
// that opens them and on all that it starts afterwards.
#pragma once

#include <stdint.h>

enum { JB_COUNTERS = 7 };

const char *jb_counter_name(int counter);

typedef struct {
    uint64_t count, enabled_time, running_time; // as the kernel gives them
} jb_counter_reading;

typedef struct {
    int files[JB_COUNTERS]; // negative where the kernel or the processor refuses
    jb_counter_reading last[JB_COUNTERS];
} jb_counters;

void jb_counters_open(jb_counters *counters);
void jb_counters_close(const jb_counters *counters);

void jb_counters_start(const jb_counters *counters);
// The events since the start; negative for those that were not counted.
void jb_counters_stop(jb_counters *counters, double events[JB_COUNTERS]);
