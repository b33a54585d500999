// libFuzzer targets for the parsers. JB_FUZZ names the one to run.
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bench/machine.h"
#include "bench/saved.h"
#include "bench/suite.h"
#include "table/csv.h"
#include "table/npy.h"
#include "table/number.h"

static jb_machine machine;
static char folder[] = "/tmp/joinbench-fuzz-XXXXXX", path[sizeof folder + 8];

static void require(bool holds) {
    if (!holds)
        abort();
}

static void fuzz_condition(const char *text, jb_error *error) {
    int64_t values[] = {jb_text_reference(0, 1)};
    jb_column columns[] = {
        {.name = "a", .kind = JB_INT64, .values = values},
        {.name = "b", .kind = JB_REAL, .values = values},
        {.name = "c", .kind = JB_TEXT, .values = values, .heap = "x"},
    };
    const jb_table table = {.name = "t", .rows = 1, .column_count = 3, .columns = columns};
    jb_query query;
    jb_query_init(&query, &(jb_query_text){.left = &table, .right = &table, .on = text}, error);
    jb_query_release(&query);
}

static void fuzz_axis(const char *text, jb_error *error) {
    jb_arena arena = {0};
    if (*text)
        jb_parse_values(&(jb_values){0}, (unsigned char)*text % JB_AXES, text + 1, "", &arena,
                        error);
    jb_arena_release(&arena);
}

static void fuzz_npy(const char *text, jb_error *error) {
    (void)text;
    jb_table table = {0};
    jb_npy_read(&table, folder, machine.all_cores, error);
    jb_table_release(&table);
}

static void fuzz_suite(const char *text, jb_error *error) {
    (void)text;
    jb_cases cases = {0};
    jb_add_suite(&cases, path, &(jb_grid){0}, &(double){0}, error);
    jb_arena_release(&cases.arena);
}

static void fuzz_result(const char *text, jb_error *error) {
    (void)text;
    jb_saved_run run = {0};
    jb_saved_load(&run, path, error);
    jb_saved_release(&run);
}

static void require_same(const jb_column *a, const jb_column *b, size_t rows) {
    for (size_t row = 0; row < rows; row++) {
        char rooms[2][JB_NUMBER_TEXT];
        const jb_text x = jb_spell(a, row, rooms[0]), y = jb_spell(b, row, rooms[1]);
        require(jb_is_null(a, row) == jb_is_null(b, row) && x.length == y.length &&
                memcmp(x.bytes, y.bytes, x.length) == 0);
    }
}

// A file must read the same however it is cut into blocks.
static void fuzz_csv(const char *text, jb_error *error) {
    jb_table whole = {0}, cut = {0};
    jb_csv_options options = {.no_header = strlen(text) % 2, .null_text = "N"};
    const bool read = jb_csv_read(&whole, path, &options, machine.all_cores, error);
    options.block_bytes = 1 + strlen(text) % 67;
    require(read == jb_csv_read(&cut, path, &options, machine.all_cores, &(jb_error){0}));
    require(!read || whole.rows == cut.rows);
    for (size_t i = 0; read && i < whole.column_count; i++)
        require_same(&whole.columns[i], &cut.columns[i], whole.rows);
    jb_table_release(&whole);
    jb_table_release(&cut);
}

static void remove_folder(void) {
    unlink(path);
    rmdir(folder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const struct {
        const char *name;
        void (*run)(const char *text, jb_error *error);
    } targets[] = {{"condition", fuzz_condition}, {"axis", fuzz_axis},     {"npy", fuzz_npy},
                   {"suite", fuzz_suite},         {"result", fuzz_result}, {"csv", fuzz_csv}};
    static int file = -1;
    jb_error error = {0};
    if (file < 0) { // the input as a file, in memory
        char own[32];
        require(mkdtemp(folder) && (file = memfd_create("input", 0)) >= 0);
        snprintf(path, sizeof path, "%s/k.npy", folder);
        snprintf(own, sizeof own, "/proc/self/fd/%d", file);
        require(!symlink(own, path) && !atexit(remove_folder) && jb_machine_open(&machine, &error));
    }
    const char *const name = getenv("JB_FUZZ");
    size_t target = 0;
    while (strcmp(targets[target].name, name ? name : "csv") != 0)
        require(++target < JB_COUNT(targets));
    char *const text = strndup((const char *)data, size);
    require(text && pwrite(file, data, size, 0) == (ssize_t)size && !ftruncate(file, (off_t)size));
    targets[target].run(text, &error);
    free(text);
    return 0;
}
