#include "bench/sampler.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/basics.h"
#include "runtime/file.h"

enum { PAGE_BYTES = 4096, STATUS_WRONG = 1, STATUS_REFUSED = 2 };

static const int signals[] = {SIGALRM, SIGINT, SIGTERM, SIGHUP};
static struct sigaction earlier_actions[JB_COUNT(signals)];
static atomic_int running, interruption, overdue; // a process group, a signal, and a flag

static void stop_sample(int signal) {
    if (signal == SIGALRM)
        overdue = true;
    else
        interruption = signal;
    const pid_t group = running;
    if (group)
        kill(-group, SIGKILL);
}

bool jb_sampler_open(jb_sampler *s, const char *const *options, unsigned timeout, jb_error *error) {
    const char *const given = getenv("TMPDIR"), *const parent = given && *given ? given : P_tmpdir;
    s->options = options;
    s->timeout = timeout;
    snprintf(s->folder, sizeof s->folder, "%s/joinbench-XXXXXX", parent);
    if (!mkdtemp(s->folder))
        return JB_FAIL(error, "cannot make a folder in %s: %s", parent, strerror(errno));
    snprintf(s->results, sizeof s->results, "%s/sample.json", s->folder);
    snprintf(s->log, sizeof s->log, "%s/log", s->folder);
    // hwloc's plug-ins find only I/O devices, and loading them is much of a short process's time.
    setenv("HWLOC_PLUGINS_PATH", "", false);
    const struct sigaction action = {.sa_handler = stop_sample, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < JB_COUNT(signals); i++) {
        sigaction(signals[i], NULL, &earlier_actions[i]);
        if (signals[i] == SIGALRM || earlier_actions[i].sa_handler != SIG_IGN) // as under nohup
            sigaction(signals[i], &action, NULL);
    }
    return true;
}

static int remove_below(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type;
    return place->level > 0 ? remove(path) : 0;
}

static void empty_folder(const jb_sampler *s) {
    nftw(s->folder, remove_below, 4, FTW_DEPTH | FTW_PHYS);
}

void jb_sampler_close(jb_sampler *s) {
    empty_folder(s);
    rmdir(s->folder);
    for (size_t i = 0; i < JB_COUNT(signals); i++)
        sigaction(signals[i], &earlier_actions[i], NULL);
    if (interruption)
        raise(interruption);
}

// The stack starts below the program's path and the environment. Where addresses are not
// randomised, a longer path alone would give one side another alignment in every sample.
static void shift_stack(void) {
    char padding[PAGE_BYTES] = "";
    memset(padding, 'x', (size_t)random() % PAGE_BYTES);
    setenv("JOINBENCH_PADDING", padding, true);
}

static bool run_process(const jb_sampler *s, const char **command, int *status, jb_error *error) {
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, s->log, O_WRONLY | O_CREAT,
                                     S_IRUSR | S_IWUSR);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP); // to stop a script's children too
    shift_stack();
    pid_t child;
    const int failure =
        posix_spawnp(&child, command[0], &files, &attributes, (char *const *)command, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    if (failure)
        return JB_FAIL(error, "cannot run %s: %s", command[0], strerror(failure));
    overdue = false;
    running = child;
    if (interruption)
        stop_sample(interruption);
    alarm(s->timeout);
    const bool waited = waitpid(child, status, 0) == child ||
                        JB_FAIL(error, "cannot wait for %s: %s", command[0], strerror(errno));
    running = 0;
    alarm(0);
    return waited && (!interruption || JB_FAIL(error, "interrupted"));
}

// The last line of standard error that starts as joinbench's errors do, or else the first line.
static void read_complaint(jb_sample *sample, const jb_sampler *s, int status) {
    static const char prefix[] = "joinbench: ";
    size_t size;
    const char *line = jb_read_file(&sample->run.arena, s->log, &size, &(jb_error){0});
    for (const char *next; line && (next = strstr(line, prefix));)
        line = next + strlen(prefix);
    const int length = line ? (int)strcspn(line, "\n") : 0;
    if (status == STATUS_REFUSED && length)
        snprintf(sample->complaint, sizeof sample->complaint, "%.*s", length, line);
    else
        snprintf(sample->complaint, sizeof sample->complaint, "exit status %d%s%.*s", status,
                 length ? ": " : "", length, line ? line : "");
}

static void read_sample(jb_sample *sample, const jb_sampler *s, int status) {
    jb_error problem = {0};
    if (!jb_saved_load(&sample->run, s->results, &problem))
        jb_saved_release(&sample->run);
    bool wrong = false;
    for (size_t i = 0; i < sample->run.count; i++)
        wrong |= sample->run.cases[i].wrong;
    sample->ending = JB_SAMPLE_CRASHED;
    if (WIFSIGNALED(status) && overdue) {
        snprintf(sample->complaint, sizeof sample->complaint,
                 "stopped after %u s; --timeout allows more", s->timeout);
    } else if (WIFSIGNALED(status)) {
        snprintf(sample->complaint, sizeof sample->complaint, "%s", strsignal(WTERMSIG(status)));
    } else if (WEXITSTATUS(status) != 0 && !(WEXITSTATUS(status) == STATUS_WRONG && wrong)) {
        sample->ending = WEXITSTATUS(status) == STATUS_REFUSED ? JB_SAMPLE_REFUSED : sample->ending;
        read_complaint(sample, s, WEXITSTATUS(status));
    } else if (jb_failed(&problem)) {
        snprintf(sample->complaint, sizeof sample->complaint, "it gave no results: %.900s",
                 problem.message);
    } else {
        sample->ending = JB_SAMPLE_FINISHED;
    }
}

// Each list ends with NULL, and so does the result.
static const char **concatenate(const char *const *const *lists, size_t count, jb_arena *arena,
                                jb_error *error) {
    size_t length = 0;
    for (size_t i = 0; i < count; i++)
        for (const char *const *word = lists[i]; *word; word++)
            length++;
    const char **const words = jb_allocate_zeroed(arena, (length + 1) * sizeof(char *), error);
    for (size_t i = 0, used = 0; words && i < count; i++)
        for (const char *const *word = lists[i]; *word; word++)
            words[used++] = *word;
    return words;
}

bool jb_take_sample(jb_sample *sample, const jb_sampler *s, const char *program,
                    const char *const *arguments, unsigned repetitions, jb_error *error) {
    char count[16];
    snprintf(count, sizeof count, "%u", repetitions);
    const char *const start[] = {program, "run",   "--bare",   "--repetitions",
                                 count,   "--out", s->results, NULL};
    const char *const *const lists[] = {start, s->options, arguments};
    const char **const command = concatenate(lists, JB_COUNT(lists), &sample->run.arena, error);
    JB_TRY(command);
    empty_folder(s);
    int status;
    JB_TRY(run_process(s, command, &status, error));
    read_sample(sample, s, status);
    return true;
}
