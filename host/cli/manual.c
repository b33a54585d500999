#include "cli/manual.h"

#include <string.h>

#include "bench/build.h"

// Prints plain text between two pieces of roff.
static void print_roff(const char *before, const char *text, const char *after) {
    printf("%s\\&", before);
    for (; *text; text++) {
        static const char special[] = "\\-'`^~";
        static const char *const escapes[] = {"\\e", "\\-", "\\(aq", "\\(ga", "\\(ha", "\\(ti"};
        const char *const found = strchr(special, *text);
        if (found)
            fputs(escapes[found - special], stdout);
        else
            putchar(*text);
    }
    fputs(after, stdout);
}

static void print_man_entry(const struct poptOption *entry) {
    fputs(".TP\n", stdout);
    if (entry->shortName)
        printf("\\fB\\-%c\\fR, ", entry->shortName);
    print_roff("\\fB\\-\\-", entry->longName, "\\fR");
    if (entry->argDescrip)
        print_roff(" \\fI", entry->argDescrip, "\\fR");
    print_roff("\n", entry->descrip, "\n");
}

bool jb_print_man_page(const jb_command *const *commands, size_t count, jb_arena *arena,
                       jb_error *error) {
    printf(".TH JOINBENCH 1 \"\" \"joinbench %s\"\n.nh\n.ad l\n.SH NAME\n"
           "joinbench \\- time and validate joins on CPUs and OpenCL devices\n.SH SYNOPSIS\n",
           jb_build.version);
    for (size_t i = 0; i < count; i++)
        print_roff(".PP\n.B joinbench\n", commands[i]->usage, "\n");
    puts(".SH COMMANDS");
    for (size_t i = 0; i < count; i++) {
        struct poptOption entries[JB_MOST_ENTRIES];
        JB_TRY(jb_list_options(entries, commands[i], arena, error));
        print_roff(".SS ", commands[i]->name, "\n");
        print_roff("", commands[i]->summary, "\n");
        for (const struct poptOption *entry = entries; entry->longName; entry++)
            print_man_entry(entry);
    }
    puts(".SH EXIT STATUS\n0 when all is well; 1 after a wrong result or a regression; 2 for bad "
         "usage, bad input or a refusal.\n.SH SEE ALSO\nThe full manual and the examples, in\n"
         ".I share/doc/joinbench\nunder the installation's prefix.");
    return true;
}

static void print_value_cases(const jb_command *command, const struct poptOption *entry) {
    for (; entry->longName; entry++) {
        const bool number = entry->argDescrip && strcmp(entry->argDescrip, "N") == 0;
        if (!number && !jb_entry_value(entry, 0))
            continue;
        printf("    '%s --%s') words='", command->name, entry->longName);
        for (size_t i = 0; jb_entry_value(entry, i); i++)
            printf("%s ", jb_entry_value(entry, i));
        puts(number ? "'; compopt +o default 2>/dev/null ;;" : "' ;;");
    }
}

// What no case matches falls to bash's own completion of file names.
bool jb_print_completion(const jb_command *const *commands, size_t count, jb_arena *arena,
                         jb_error *error) {
    puts("# shellcheck shell=bash\n_joinbench() {\n"
         "    local word=$2 before=$3 list='' words=''\n"
         "    [[ $before != = ]] || before=${COMP_WORDS[COMP_CWORD - 2]}\n"
         "    [[ $word != *,* ]] || list=${word%,*},\n"
         "    [[ $word != -* ]] || before=-\n"
         "    case \"${COMP_WORDS[1]} $before\" in");
    for (size_t i = 0; i < count; i++) {
        struct poptOption entries[JB_MOST_ENTRIES];
        JB_TRY(jb_list_options(entries, commands[i], arena, error));
        printf("    '%s -') words='", commands[i]->name);
        for (const struct poptOption *entry = entries; entry->longName; entry++)
            printf("--%s ", entry->longName);
        puts("' ;;");
        print_value_cases(commands[i], entries);
    }
    fputs("    esac\n    ((COMP_CWORD > 1)) || words='", stdout);
    for (size_t i = 0; i < count; i++)
        printf("%s ", commands[i]->name);
    puts("--help --version'\n"
         "    mapfile -t COMPREPLY < <(compgen -P \"$list\" -W \"$words\" -- \"${word##*,}\")\n"
         "}\ncomplete -o default -F _joinbench joinbench");
    return true;
}
