// libFuzzer targets for the parsers. JB_FUZZ names the one to run.
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bench/machine.h"
#include "bench/saved.h"
#include "bench/suite.h"
#include "check/compare.h"
#include "check/digest.h"
#include "plan/spark/settings.h"
#include "table/csv.h"
#include "table/evaluate.h"
#include "table/npy.h"
#include "table/number.h"

static jb_machine machine;
static char folder[] = "/tmp/joinbench-fuzz-XXXXXX", path[sizeof folder + 8];

static void require(bool holds) {
    if (!holds)
        abort();
}

// The joins' evaluation must agree with the reference's, and its index with its double loop.
static void require_one_meaning(const jb_query *query, jb_error *error) {
    const size_t rows = query->tables[JB_LEFT]->rows;
    for (uint32_t right = 0; right < rows; right++)
        for (uint32_t left = 0; left < rows; left++) {
            uint8_t holds = 1;
            jb_evaluate(&query->on, (jb_row_set[]){{.first = left}, {.list = &right}}, 1, &holds);
            require(holds == jb_condition_is_true(&query->on, (jb_row_pair){{left, right}}));
        }
    jb_digest digests[2] = {0};
    for (size_t indexed = 0; indexed < 2; indexed++)
        require(jb_digest_reference(&digests[indexed], query, indexed, UINT64_MAX,
                                    machine.all_cores, error));
    require(jb_digests_agree(query, &digests[0], &digests[1]));
    jb_digest_release(&digests[0]);
    jb_digest_release(&digests[1]);
}

static void fuzz_condition(const char *text, jb_error *error) {
    enum { ROWS = 6 };
    int64_t wide[ROWS] = {INT64_MAX, 1, INT64_MIN, INT64_MAX - 1, 0, 1}, texts[ROWS];
    int32_t narrow[ROWS] = {1, 0, 1, 1, 0, 1};
    double reals[ROWS] = {NAN, 1, -0.0, INFINITY, 0x1p63, 0};
    uint8_t valid[ROWS] = {1, 1, 1, 1, 0, 1}, none[ROWS] = {0};
    for (size_t row = 0; row < ROWS; row++)
        texts[row] = jb_text_reference(row / 2, row % 3);
    jb_column columns[] = {
        {.name = "a", .kind = JB_INT64, .values = wide},
        {.name = "b", .kind = JB_REAL, .values = reals, .valid = valid},
        {.name = "c", .kind = JB_TEXT, .values = texts, .heap = "xyxx"},
        {.name = "d", .kind = JB_INT32, .values = narrow, .valid = valid},
        {.name = "e", .kind = JB_TEXT, .values = texts, .heap = "1011", .untyped = true},
        {.name = "f", .kind = JB_INT32, .values = narrow, .valid = none},
    };
    const jb_table table = {
        .name = "t", .rows = ROWS, .column_count = JB_COUNT(columns), .columns = columns};
    jb_query query;
    if (jb_query_init(&query, &(jb_query_text){&table, &table, JB_FULL_OUTER, .on = text}, error))
        require_one_meaning(&query, error);
    jb_query_release(&query);
}

// The first byte picks the axis. A value must read back from its spelling, which names its case.
static void fuzz_axis(const char *text, jb_error *error) {
    const jb_axis axis = (unsigned char)*text % JB_AXES;
    jb_arena arena = {0};
    jb_values values = {0}, again = {0};
    if (*text && jb_parse_values(&values, axis, text + 1, "", &arena, error) && values.count) {
        const jb_spelling last = jb_spell_value(axis, values.values[values.count - 1]);
        require(jb_parse_values(&again, axis, last.text, "", &arena, error) && again.count == 1 &&
                strcmp(jb_spell_value(axis, again.values[0]).text, last.text) == 0);
    }
    jb_arena_release(&arena);
}

// Hints and settings are saved as they are spelled, so they too must read back.
static void fuzz_spark(const char *text, jb_error *error) {
    jb_spark_settings hinted = {0}, set = {0}, again = {0};
    if (jb_parse_hints(&hinted, text, "", &(jb_error){0}))
        require(jb_parse_hints(&again, jb_spell_hints(hinted.hints).text, "", error) &&
                jb_same_settings(&hinted, &again));
    again = (jb_spark_settings){0};
    if (jb_parse_conf(&set, text, "", &(jb_error){0}) && jb_any_settings(&set))
        require(jb_parse_conf(&again, jb_spell_conf(&set).text, "", error) &&
                strcmp(jb_spell_conf(&set).text, jb_spell_conf(&again).text) == 0);
}

static void fuzz_npy(const char *text, jb_error *error) {
    (void)text;
    jb_table table = {0};
    if (jb_npy_read(&table, folder, machine.all_cores, error))
        for (size_t row = 0; row < table.rows; row++)
            require(jb_spell(table.columns, row, (char[JB_NUMBER_TEXT]){0}).bytes);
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
                   {"suite", fuzz_suite},         {"result", fuzz_result}, {"csv", fuzz_csv},
                   {"spark", fuzz_spark}};
    static int file = -1;
    jb_error error = {0};
    if (file < 0) { // the input as a file, in memory
        char own[32];
        require(mkdtemp(folder) && (file = memfd_create("input", 0)) >= 0);
        snprintf(path, sizeof path, "%s/k.npy", folder);
        snprintf(own, sizeof own, "/proc/self/fd/%d", file);
        require(!symlink(own, path) && !atexit(remove_folder) && jb_machine_open(&machine, &error));
        jb_limit_memory(1 << 30); // under libFuzzer's own limit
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
