#include "runtime/system.h"

#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/times.h>
#include <unistd.h>

#include "runtime/basics.h"

enum { LINE = 1024 };

static FILE *open_in(const char *folder, const char *name) {
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return fopen(path, "r");
}

// What follows `key` in the first line that starts with it; empty if there is none.
static const char *find_line(char line[LINE], const char *folder, const char *name,
                             const char *key) {
    FILE *const file = open_in(folder, name);
    bool found = false;
    while (file && !found && fgets(line, LINE, file))
        found = strncmp(line, key, strlen(key)) == 0;
    if (file)
        fclose(file);
    return found ? strsep(&line, "\n") + strlen(key) : "";
}

static double find_number(const char *folder, const char *name, const char *key, double otherwise) {
    char line[LINE], *end;
    const char *const text = find_line(line, folder, name, key);
    const double number = strtod(text, &end);
    return end == text ? otherwise : number;
}

typedef struct {
    const char *marker; // between a line's number and its path, in /proc/self/cgroup
    const char *mount, *limit, *usage, *cache[2];
} cgroup_version;

static const cgroup_version versions[] = {
    {"::", "sys/fs/cgroup", "memory.max", "memory.current", {"active_file ", "inactive_file "}},
    {":memory:",
     "sys/fs/cgroup/memory",
     "memory.limit_in_bytes",
     "memory.usage_in_bytes",
     {"total_active_file ", "total_inactive_file "}},
};

// The least room in a group and those above it. In a container only the top ones are visible.
static double cgroup_room(const char *root, const cgroup_version *version, const char *group) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/%s%s", root, version->mount, group);
    const char *const top = folder + strlen(root) + 1 + strlen(version->mount);
    double room = INFINITY;
    for (char *end = strchr(folder, '\0'); end >= top; end = strrchr(folder, '/')) {
        *end = '\0';
        double used = find_number(folder, version->usage, "", 0);
        for (size_t i = 0; i < JB_COUNT(version->cache); i++) // the kernel drops it when it must
            used -= find_number(folder, "memory.stat", version->cache[i], 0);
        room = fmin(room, find_number(folder, version->limit, "", INFINITY) - fmax(used, 0));
    }
    return room;
}

size_t jb_available_memory(const char *root) {
    double room = 1024 * find_number(root, "proc/meminfo", "MemAvailable:", INFINITY);
    FILE *const groups = open_in(root, "proc/self/cgroup");
    for (char line[LINE]; groups && fgets(line, sizeof line, groups);) {
        line[strcspn(line, "\n")] = '\0';
        const char *const rest = strchrnul(line, ':');
        for (const cgroup_version *v = versions; v < versions + JB_COUNT(versions); v++)
            if (strncmp(rest, v->marker, strlen(v->marker)) == 0)
                room = fmin(room, cgroup_room(root, v, rest + strlen(v->marker)));
    }
    if (groups)
        fclose(groups);
    return room < 0x1p62 ? (size_t)fmax(room, 0) : SIZE_MAX;
}

const char *jb_huge_page_mode(const char *root) {
    if (prctl(PR_GET_THP_DISABLE, 0, 0, 0, 0) == 1)
        return "never";
    char line[LINE];
    const char *const modes =
        find_line(line, root, "sys/kernel/mm/transparent_hugepage/enabled", "");
    return strstr(modes, "[always]")    ? "always"
           : strstr(modes, "[madvise]") ? "madvise"
           : strstr(modes, "[never]")   ? "never"
                                        : "unknown";
}

void jb_name_cpu_by_numbers(const char *root, char *name, size_t size) {
    char lines[2][LINE];
    const char *const implementer =
        find_line(lines[0], root, "proc/cpuinfo", "CPU implementer\t: ");
    const char *const part = find_line(lines[1], root, "proc/cpuinfo", "CPU part\t: ");
    if (*implementer && *part)
        snprintf(name, size, "AArch64 implementer %.8s part %.8s", implementer, part);
    else
        snprintf(name, size, "unknown CPU");
}

jb_governor jb_slow_governor(const char *root, hwloc_const_cpuset_t cpus) {
    jb_governor governor = {""};
    for (int cpu = -1; !*governor.name && (cpu = hwloc_bitmap_next(cpus, cpu)) >= 0;) {
        char path[96], line[LINE];
        snprintf(path, sizeof path, "sys/devices/system/cpu/cpu%d/cpufreq/scaling_governor", cpu);
        const char *const name = find_line(line, root, path, "");
        if (strcmp(name, "performance") != 0)
            snprintf(governor.name, sizeof governor.name, "%.31s", name);
    }
    return governor;
}

double jb_busy_seconds(const char *root, hwloc_const_cpuset_t cpus) {
    // A line is cpuN and its ticks: user, nice, system, idle, iowait, irq, softirq, steal.
    enum { IDLE = 3, IOWAIT = 4, FIELDS = 8 };
    FILE *const file = open_in(root, "proc/stat");
    double ticks = 0;
    for (char line[LINE], *at; file && fgets(line, sizeof line, file);) {
        if (strncmp(line, "cpu", 3) != 0 || line[3] == ' ' ||
            !hwloc_bitmap_isset(cpus, (unsigned)strtoul(line + 3, &at, 10)))
            continue;
        for (int field = 0; field < FIELDS; field++)
            ticks += strtod(at, &at) * (field != IDLE && field != IOWAIT);
    }
    if (file)
        fclose(file);
    return ticks / (double)sysconf(_SC_CLK_TCK);
}

double jb_own_seconds(void) {
    struct tms own;
    times(&own);
    return (double)(own.tms_utime + own.tms_stime + own.tms_cutime + own.tms_cstime) /
           (double)sysconf(_SC_CLK_TCK);
}
