// The entry points of libjoinbench.
#include <locale.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "api/arrow.h"
#include "bench/build.h"
#include "bench/machine.h"
#include "runtime/guest_heap.h"

struct jb_session {
    jb_machine machine; // opened by the first join, which can report a failure
    locale_t locale;    // in which a condition's numbers have points
    jb_error error;
};

// What the calling thread lends to a call, and gets back after it.
typedef struct {
    cpu_set_t binding[16]; // Linux has at most 8,192 CPUs
    locale_t locale;
} caller;

static caller enter(const jb_session *session) {
    caller saved = {.locale = uselocale(session->locale)};
    sched_getaffinity(0, sizeof saved.binding, saved.binding);
    return saved;
}

static void leave(const caller *saved) {
    sched_setaffinity(0, sizeof saved->binding, saved->binding);
    uselocale(saved->locale);
}

// One join's state. Starts zeroed.
typedef struct {
    jb_grid grid;
    jb_case of;
    jb_query_text text;
    const char *with_keys;
    jb_arrow_table tables[2];
    jb_query query;
    jb_execution execution;
    jb_arena arena;
} call;

static bool take_option(call *c, const char *name, const char *value, jb_error *error) {
    if (!value)
        return JB_FAIL(error, "the option '%s' has no value", name);
    const char **const text = strcmp(name, "on") == 0          ? &c->text.on
                              : strcmp(name, "where") == 0     ? &c->text.where
                              : strcmp(name, "with-keys") == 0 ? &c->with_keys
                                                               : NULL;
    if (text)
        return *text ? JB_FAIL(error, "the option '%s' is given twice", name)
                     : (*text = value) != NULL;
    for (jb_axis axis = JB_WORKLOAD_AXES; axis < JB_AXES; axis++)
        if (strcmp(name, jb_axes[axis].flag) == 0)
            return jb_parse_values(&c->grid.axes[axis], axis, value, name, &c->arena, error);
    return JB_FAIL(
        error,
        "unknown option '%s'; there are on, where, with-keys and the axes of `joinbench join`",
        name);
}

static bool read_options(call *c, const char *const *options, jb_error *error) {
    for (; options && options[0]; options += 2)
        JB_TRY(take_option(c, options[0], options[1], error));
    // Sessions that pinned by default would all crowd onto the same cores.
    JB_TRY(c->grid.axes[JB_AXIS_PIN].count || take_option(c, "pin", "none", error));
    JB_TRY(jb_single_case(&c->of, &c->grid, "jb_join", error));
    c->text.left = &c->tables[JB_LEFT].table;
    c->text.right = &c->tables[JB_RIGHT].table;
    c->text.type = jb_axis_of(&c->of, JB_AXIS_TYPE);
    c->text.output = jb_axis_of(&c->of, JB_AXIS_OUTPUT);
    c->text.with_keys = !c->with_keys || strcmp(c->with_keys, "yes") == 0;
    if (!c->text.with_keys && strcmp(c->with_keys, "no") != 0)
        return JB_FAIL(error, "with-keys: '%s' is not one of yes, no", c->with_keys);
    c->execution.query = &c->query;
    c->execution.request = jb_request_of(&c->of);
    return true;
}

static bool choose_backend(call *c, jb_machine *machine, jb_error *error) {
    if (!machine->all_cores && !jb_machine_open(machine, error)) {
        jb_machine_release(machine);
        *machine = (jb_machine){0};
        return false;
    }
    JB_TRY(jb_backend_of(machine, &c->of, &c->execution.backend, error));
    // The caller is worker 0, and may be another thread than last time.
    jb_topology_bind(&machine->topology, jb_pool_place(c->execution.backend.pool, 0));
    return true;
}

static bool join_tables(call *c, struct ArrowArrayStream *result, jb_error *error) {
    jb_execution *const e = &c->execution;
    JB_TRY(jb_query_init(&c->query, &c->text, error) &&
           jb_check_arrow_terms(&c->query.on, c->tables, error) &&
           jb_check_arrow_terms(&c->query.where, c->tables, error));
    const char *const obstacle = jb_execution_obstacle(e);
    if (obstacle)
        return JB_FAIL(error, "%s", obstacle);
    return jb_execution_stage(e, error) && jb_execution_complete(e, error) &&
           jb_export_result(result, &e->result, &c->query, c->tables, e->backend.pool, error);
}

bool jb_join(jb_session *session, const struct ArrowSchema *left_schema,
             const struct ArrowArray *left, const struct ArrowSchema *right_schema,
             const struct ArrowArray *right, const char *const *options,
             struct ArrowArrayStream *result) {
    if (result)
        *result = (struct ArrowArrayStream){0};
    JB_TRY(session);
    jb_error *const error = &session->error;
    *error = (jb_error){0};
    if (!result)
        return JB_FAIL(error, "jb_join needs a stream to put the result in");
    const caller saved = enter(session);
    call c = {0};
    const bool joined = read_options(&c, options, error) &&
                        choose_backend(&c, &session->machine, error) &&
                        jb_import_table(&c.tables[JB_LEFT], "the left table", left_schema, left,
                                        c.execution.backend.pool, error) &&
                        jb_import_table(&c.tables[JB_RIGHT], "the right table", right_schema, right,
                                        c.execution.backend.pool, error) &&
                        join_tables(&c, result, error);
    jb_execution_release(&c.execution);
    jb_query_release(&c.query);
    jb_table_release(&c.tables[JB_LEFT].table);
    jb_table_release(&c.tables[JB_RIGHT].table);
    jb_arena_release(&c.arena);
    leave(&saved);
    return joined;
}

jb_session *jb_open(void) {
    jb_session *const session = calloc(1, sizeof *session);
    if (!session || !(session->locale = newlocale(LC_ALL_MASK, "C", (locale_t)0))) {
        free(session);
        return NULL;
    }
    jb_guest_hold();
    return session;
}

void jb_close(jb_session *session) {
    if (!session)
        return;
    const caller saved = enter(session);
    jb_machine_release(&session->machine);
    leave(&saved);
    freelocale(session->locale);
    free(session);
    jb_guest_let_go();
}

const char *jb_last_error(const jb_session *session) {
    return session ? session->error.message : "there is no session";
}

const char *jb_version(void) {
    return jb_build.version;
}
