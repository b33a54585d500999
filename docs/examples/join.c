// Joins two pairs of C arrays, without copying them.
//
//   cc join.c $(pkg-config --cflags --libs joinbench) -o join && ./join
#include <inttypes.h>
#include <stdio.h>

#include <joinbench.h>

// An Arrow library would fill these in for you. Here they borrow two arrays of int64.
typedef struct {
    struct ArrowSchema schema, fields[2], *field_list[2];
    struct ArrowArray batch, columns[2], *column_list[2];
    const void *buffers[2][2]; // of each column: no NULL flags, and the values
} table;

static void release_schema(struct ArrowSchema *schema) {
    schema->release = NULL;
}

static void release_array(struct ArrowArray *array) {
    array->release = NULL;
}

static void describe(table *t, int64_t rows, const char *names[2], const int64_t *values[2]) {
    for (int i = 0; i < 2; i++) {
        t->buffers[i][0] = NULL;
        t->buffers[i][1] = values[i];
        t->fields[i] = (struct ArrowSchema){"l", names[i], .release = release_schema};
        t->columns[i] = (struct ArrowArray){rows, .n_buffers = 2, .buffers = t->buffers[i],
                                            .release = release_array};
        t->field_list[i] = &t->fields[i];
        t->column_list[i] = &t->columns[i];
    }
    t->schema = (struct ArrowSchema){"+s", .n_children = 2, .children = t->field_list,
                                     .release = release_schema};
    t->batch = (struct ArrowArray){rows,
                                   .n_buffers = 1,
                                   .n_children = 2,
                                   .buffers = t->buffers[0],
                                   .children = t->column_list,
                                   .release = release_array};
}

static int64_t cell(const struct ArrowArray *batch, int column, int64_t row) {
    return ((const int64_t *)batch->children[column]->buffers[1])[row];
}

int main(void) {
    const int64_t buyers[] = {7, 8, 7, 9}, totals[] = {120, 35, 60, 500};
    const int64_t ids[] = {7, 8}, ages[] = {41, 29};
    table orders, customers;
    describe(&orders, 4, (const char *[]){"id", "total"}, (const int64_t *[]){buyers, totals});
    describe(&customers, 2, (const char *[]){"id", "age"}, (const int64_t *[]){ids, ages});

    jb_session *const session = jb_open();
    const char *const options[] = {"on", "id", "where", "total > 50", NULL};
    struct ArrowArrayStream result;
    if (!jb_join(session, &orders.schema, &orders.batch, &customers.schema, &customers.batch,
                 options, &result)) {
        fprintf(stderr, "%s\n", jb_last_error(session));
        jb_close(session);
        return 1;
    }
    for (struct ArrowArray batch; result.get_next(&result, &batch) == 0 && batch.release;) {
        for (int64_t row = 0; row < batch.length; row++)
            printf("id %" PRId64 ", total %" PRId64 ", age %" PRId64 "\n", cell(&batch, 0, row),
                   cell(&batch, 1, row), cell(&batch, 2, row));
        batch.release(&batch);
    }
    result.release(&result);
    jb_close(session);
    return 0;
}
