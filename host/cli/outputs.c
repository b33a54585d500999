#include "cli/outputs.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "bench/suite.h"

// Suffixes that promise a format. Any other, such as .txt, .out or .1, promises nothing.
static const char PROMISING[] =
    ".csv .json .md .markdown .html .htm .xml .npy "
    ".tsv .tab .psv .jsonl .ndjson .yaml .yml .toml .sql "
    ".parquet .parq .pq .arrow .arrows .feather .ipc .orc .avro .npz .h5 .hdf5 .pkl .pickle "
    ".db .sqlite .sqlite3 .duckdb .xlsx .xlsm .xlsb .xls .ods "
    ".doc .docx .odt .pptx .pdf .tex .png .jpg .jpeg .svg "
    ".gz .gzip .bz2 .xz .zst .zstd .lz4 .br .snappy .zip .7z .tar .tgz";

static bool is_listed(const char *list, jb_text suffix) {
    for (const char *dot = list; dot; dot = strchr(dot + 1, '.'))
        if (strcspn(dot, " ") == suffix.length &&
            strncasecmp(dot, suffix.bytes, suffix.length) == 0)
            return true;
    return false;
}

static bool check_name(const char *path, const jb_output_kind *kind, jb_error *error) {
    size_t length = strlen(path);
    while (length && path[length - 1] == '/')
        length--;
    const char *const dot = memrchr(path, '.', length);
    if (!dot)
        return true;
    const jb_text suffix = {dot, (size_t)(path + length - dot)};
    return !is_listed(PROMISING, suffix) || is_listed(kind->suffixes, suffix) ||
           JB_FAIL(error, "--%s %s: this writes %s, not %.*s; choose another name",
                   jb_option_flag(kind->option), path, kind->formats, (int)suffix.length, dot);
}

static bool is_at(const struct stat *file, int folder, const char *path) {
    struct stat other;
    return fstatat(folder, path, &other, 0) == 0 && other.st_dev == file->st_dev &&
           other.st_ino == file->st_ino;
}

static bool is_file(const struct stat *file, const char *path) {
    return path && is_at(file, AT_FDCWD, path);
}

static bool is_in_folder(const struct stat *file, const char *path, const char *pattern) {
    DIR *const folder = path && pattern ? opendir(path) : NULL;
    JB_TRY(folder);
    bool found = false;
    for (const struct dirent *entry; !found && (entry = readdir(folder));)
        found =
            fnmatch(pattern, entry->d_name, 0) == 0 && is_at(file, dirfd(folder), entry->d_name);
    closedir(folder);
    return found;
}

// A name with no slash is looked for in PATH.
static bool is_program(const struct stat *file, const char *name) {
    bool found = is_file(file, name);
    for (const char *next = name && !strchr(name, '/') ? getenv("PATH") : NULL; next && !found;) {
        const char *const end = strchrnul(next, ':');
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s/%s", (int)(end - next), next, name);
        found = is_file(file, path);
        next = *end ? end + 1 : NULL;
    }
    return found;
}

static bool is_built_in_suite(const char *name) {
    const jb_embedded_file *suite = jb_suites;
    while (suite->name && strcmp(suite->name, name) != 0)
        suite++;
    return suite->name;
}

// The option's value, or this program's name, through which the command reads the file.
static const char *find_among_options(const struct stat *file, const jb_invocation *in) {
    const char *const *const options = in->options;
    for (jb_option table = JB_OPTION_LEFT; table <= JB_OPTION_RIGHT; table++)
        if (is_file(file, options[table]) || is_in_folder(file, options[table], JB_COLUMN_FILES))
            return options[table];
    for (jb_option program = JB_OPTION_BASELINE; program <= JB_OPTION_CANDIDATE; program++)
        if (is_program(file, options[program]))
            return options[program];
    for (const char **plugin = in->plugins; *plugin; plugin++)
        if (is_file(file, *plugin))
            return *plugin;
    return is_file(file, "/proc/self/exe") ? "joinbench itself" : NULL;
}

static bool check_inputs(const jb_invocation *in, const char *path, const jb_output_kind *kind,
                         jb_error *error) {
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return true;
    const char *input = find_among_options(&file, in);
    bool replaceable = false;
    for (size_t i = 0; !input && i < in->operand_count; i++) {
        const char *const operand = in->operands[i];
        const bool same =
            is_file(&file, operand) && (kind->operand_files || !is_built_in_suite(operand));
        replaceable = same && kind->replaces_operand;
        if (same ? !(replaceable && in->options[JB_OPTION_OVERWRITE])
                 : is_in_folder(&file, operand, kind->operand_files))
            input = operand;
    }
    return !input || JB_FAIL(error, "--%s %s would write over an input (%s); name another file%s",
                             jb_option_flag(kind->option), path, input,
                             replaceable ? ", or add --overwrite" : "");
}

bool jb_check_output(const jb_invocation *in, const jb_output_kind *kind, jb_error *error) {
    const char *const path = jb_output_path(in, kind->option);
    return !path || (check_inputs(in, path, kind, error) && check_name(path, kind, error));
}

bool jb_is_standard_output(const jb_invocation *in, jb_option option) {
    return in->options[option] && strcmp(in->options[option], "-") == 0;
}

const char *jb_output_path(const jb_invocation *in, jb_option option) {
    return jb_is_standard_output(in, option) ? NULL : in->options[option];
}

bool jb_check_overwrite(const jb_invocation *in, jb_option option, jb_error *error) {
    return in->options[JB_OPTION_OVERWRITE] ||
           jb_refuse_existing(jb_output_path(in, option), "--overwrite", error);
}
