// What must not depend on which thread gets to its morsel first. The linker sends the library's
// parallel loops here, where they run backwards.
#include <stdlib.h>
#include <unistd.h>

#include "table/npy.h"
#include "tests/support.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier)
void __wrap_jb_parallel(jb_pool *pool, size_t count, size_t grain, jb_morsel_fn *run,
                        void *context) {
    (void)pool;
    for (size_t morsel = jb_divide_up(count, grain); morsel-- > 0;)
        run(context, morsel * grain, jb_min((morsel + 1) * grain, count), 0);
}

static void a_table_is_written_in_its_own_order(void **state) {
    (void)state;
    enum { ROWS = 2 * JB_WRITTEN_ROWS + 5 };
    static int64_t values[ROWS];
    for (size_t row = 0; row < ROWS; row++)
        values[row] = (int64_t)row;
    jb_column column = {.name = "key", .kind = JB_INT64, .values = values};
    jb_table written = {.rows = ROWS, .column_count = 1, .columns = &column}, read = {0};
    char folder[] = "table-XXXXXX", path[32];
    assert_non_null(mkdtemp(folder));
    assert_ok(jb_npy_write(folder, &written, machine.all_cores, &error) &&
              jb_npy_read(&read, folder, machine.all_cores, &error));
    snprintf(path, sizeof path, "%s/key.npy", folder);
    assert_true(unlink(path) == 0 && rmdir(folder) == 0);
    assert_int_equal(read.rows, ROWS);
    for (size_t row = 0; row < ROWS; row++)
        assert_int_equal(jb_integer_at(read.columns, row), row);
    jb_table_release(&written);
    jb_table_release(&read);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_table_is_written_in_its_own_order)};
    return cmocka_run_group_tests(tests, open_machine, close_machine);
}
