#include <errno.h>
#include <string.h>

#include "bench/build.h"
#include "bench/cluster.h"
#include "bench/words.h"
#include "cli/manual.h"
#include "runtime/signals.h"

static const jb_command *const commands[] = {
    &jb_run_command,     &jb_join_command,    &jb_generate_command, &jb_verify_command,
    &jb_explain_command, &jb_compare_command, &jb_gate_command,     &jb_report_command,
    &jb_export_command,  &jb_info_command};

static void print_help(void) {
    puts("joinbench times and validates joins on CPUs and OpenCL devices.\n");
    for (size_t i = 0; i < JB_COUNT(commands); i++)
        printf("  joinbench %s\n      %s\n", commands[i]->usage, commands[i]->summary);
    puts("\n`joinbench COMMAND --help` lists a command's options.");
}

static bool dispatch(jb_invocation *invocation, int argc, const char **argv, jb_error *error) {
    const char *const name = argc > 1 ? argv[1] : NULL;
    if (!name)
        return JB_FAIL(error, "name a command, such as `joinbench run`; see `joinbench --help`");
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        print_help();
        return true;
    }
    if (strcmp(name, "--version") == 0) {
        printf("joinbench %s (%s)\n", jb_build.version, jb_build.commit);
        return true;
    }
    if (strcmp(name, "--man-page") == 0)
        return jb_print_man_page(commands, JB_COUNT(commands), &invocation->arena, error);
    if (strcmp(name, "--bash-completion") == 0)
        return jb_print_completion(commands, JB_COUNT(commands), &invocation->arena, error);
    for (size_t i = 0; i < JB_COUNT(commands); i++) {
        if (strcmp(name, commands[i]->name) != 0)
            continue;
        if (jb_cluster.description && commands[i] != &jb_run_command)
            return JB_FAIL(error, "joinbench-mpi has only `run`; use `joinbench %s`", name);
        bool helped;
        JB_TRY(jb_parse_options(invocation, commands[i], argc - 1, argv + 1, &helped, error));
        return helped ||
               (jb_open_machine(invocation, error) && commands[i]->run(invocation, error));
    }
    return JB_FAIL(error, "unknown command '%s'; see `joinbench --help`", name);
}

int jb_complain(const jb_error *error) {
    if (jb_cluster.rank == 0) { // it speaks for all
        fputs("joinbench: ", stderr);
        jb_print_plainly(stderr, error->message);
        fprintf(stderr, "\n%s", error->detail);
    }
    return JB_EXIT_REFUSED;
}

int jb_main(int argc, const char **argv) {
    jb_invocation invocation = {0};
    jb_error error = {0};
    jb_handle_signals();
    const bool ran = dispatch(&invocation, argc, argv, &error);
    if (fflush(stdout) != 0 || ferror(stdout))
        jb_set_error(&error, "cannot write standard output: %s", strerror(errno));
    jb_machine_release(&invocation.machine);
    jb_arena_release(&invocation.arena);
    const int status = jb_cluster.agree(&error) && ran ? JB_EXIT_FINE : jb_complain(&error);
    return invocation.wrong ? JB_EXIT_WRONG : status;
}
