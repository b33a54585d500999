#include "runtime/signals.h"

#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "runtime/basics.h"

// Several times as many files as any command writes at once.
enum { SLOTS = 16 };
enum { FREE, FILLING, ARMED };

static struct {
    atomic_int state;
    char path[PATH_MAX];
} slots[SLOTS];

void jb_remove_on_signal(const char *path) {
    for (size_t i = 0; i < SLOTS; i++)
        if (atomic_compare_exchange_strong(&slots[i].state, &(int){FREE}, FILLING)) {
            snprintf(slots[i].path, sizeof slots[i].path, "%s", path);
            slots[i].state = ARMED;
            return;
        }
}

void jb_spare_on_signal(const char *path) {
    for (size_t i = 0; i < SLOTS; i++)
        if (slots[i].state == ARMED && strcmp(slots[i].path, path) == 0) {
            slots[i].state = FREE;
            return;
        }
}

static void remove_files_and_end(int number) {
    for (size_t i = 0; i < SLOTS; i++)
        if (slots[i].state == ARMED)
            unlink(slots[i].path);
    signal(number, SIG_DFL);
    raise(number);
}

void jb_handle_signals(void) {
    static const int endings[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGPIPE, SIGALRM, SIGUSR1,
                                  SIGUSR2, SIGXCPU, SIGABRT, SIGSEGV, SIGBUS,  SIGILL,  SIGFPE};
    for (size_t i = 0; i < JB_COUNT(endings); i++) {
        struct sigaction current;
        // What nohup ignores, or a sanitizer handles, stays so.
        if (sigaction(endings[i], NULL, &current) == 0 && current.sa_handler == SIG_DFL)
            signal(endings[i], remove_files_and_end);
    }
    signal(SIGXFSZ, SIG_IGN);
}
