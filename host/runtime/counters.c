#include "runtime/counters.h"

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define READ_MISSES(cache)                                                                         \
    ((cache) | PERF_COUNT_HW_CACHE_OP_READ << 8 | PERF_COUNT_HW_CACHE_RESULT_MISS << 16)

static const struct {
    const char *name;
    uint32_t type;
    uint64_t config;
} kinds[JB_COUNTERS] = {
    {"cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    {"instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
    {"branch_misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
    {"cache_misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
    {"l1d_misses", PERF_TYPE_HW_CACHE, READ_MISSES(PERF_COUNT_HW_CACHE_L1D)},
    {"dtlb_misses", PERF_TYPE_HW_CACHE, READ_MISSES(PERF_COUNT_HW_CACHE_DTLB)},
    {"page_faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
};

const char *jb_counter_name(int counter) {
    return kinds[counter].name;
}

void jb_counters_open(jb_counters *counters) {
    *counters = (jb_counters){0};
    for (int i = 0; i < JB_COUNTERS; i++) {
        struct perf_event_attr event = {
            .size = sizeof event,
            .type = kinds[i].type,
            .config = kinds[i].config,
            .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
            .disabled = 1,
            .inherit = 1,
            .exclude_kernel = 1, // which is all that most systems allow their users
            .exclude_hv = 1,
        };
        counters->files[i] =
            (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    }
}

void jb_counters_close(const jb_counters *counters) {
    for (int i = 0; i < JB_COUNTERS; i++)
        if (counters->files[i] >= 0)
            close(counters->files[i]);
}

static void control(const jb_counters *counters, unsigned long request) {
    for (int i = 0; i < JB_COUNTERS; i++)
        if (counters->files[i] >= 0)
            ioctl(counters->files[i], request, 0);
}

void jb_counters_start(const jb_counters *counters) {
    control(counters, PERF_EVENT_IOC_ENABLE);
}

void jb_counters_stop(jb_counters *counters, double events[JB_COUNTERS]) {
    control(counters, PERF_EVENT_IOC_DISABLE);
    for (int i = 0; i < JB_COUNTERS; i++) {
        const jb_counter_reading last = counters->last[i];
        jb_counter_reading *const now = &counters->last[i];
        events[i] = -1;
        // With more events than registers the kernel counts them by turns, so they are scaled up.
        if (counters->files[i] >= 0 && read(counters->files[i], now, sizeof *now) == sizeof *now &&
            now->running_time > last.running_time)
            events[i] = (double)(now->count - last.count) *
                        (double)(now->enabled_time - last.enabled_time) /
                        (double)(now->running_time - last.running_time);
    }
}
