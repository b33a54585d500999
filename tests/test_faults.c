// Makes every allocation, and with the argument `opencl` every OpenCL call, fail in turn. Each
// failure must give an error and leave nothing behind, and the join must then work again.
#include <string.h>

#include "tests/support.h"

typedef enum { ALLOCATIONS, OPENCL_CALLS } kind;

static kind failing_kind;
static atomic_long countdown; // the call that takes it to 0 fails
static atomic_long objects;   // that OpenCL has made and not released
static const char *_Atomic failed_call;

static bool fails(kind of, const char *call) {
    if (of != failing_kind || --countdown != 0)
        return false;
    failed_call = call;
    return true;
}

// NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses,cert-dcl*): the linker's
// names
#define WRAP(type, name, parameters)                                                               \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters

// A request that no heap can meet fails in the real way.
static size_t asked(size_t bytes, const char *call) {
    return fails(ALLOCATIONS, call) ? SIZE_MAX / 4 : bytes;
}

WRAP(void *, jb_allocate, (jb_arena * arena, size_t bytes, jb_error *e)) {
    return __real_jb_allocate(arena, asked(bytes, "jb_allocate"), e);
}

WRAP(void *, jb_allocate_zeroed, (jb_arena * arena, size_t bytes, jb_error *e)) {
    return __real_jb_allocate_zeroed(arena, asked(bytes, "jb_allocate_zeroed"), e);
}

WRAP(void *, jb_reserve, (jb_arena * arena, jb_buffer *buffer, size_t bytes, jb_error *e)) {
    const bool grows = !buffer->data || bytes > buffer->capacity;
    return __real_jb_reserve(arena, buffer, grows ? asked(bytes, "jb_reserve") : bytes, e);
}

WRAP(char *, jb_format, (jb_arena * arena, jb_error *e, const char *format, ...)) {
    va_list arguments;
    va_start(arguments, format);
    char *text;
    assert_true(vasprintf(&text, format, arguments) >= 0);
    va_end(arguments);
    char *const copy = __real_jb_allocate(arena, asked(strlen(text) + 1, "jb_format"), e);
    if (copy)
        memcpy(copy, text, strlen(text) + 1);
    free(text);
    return copy;
}

// A call that returns its status.
#define CALL(name, parameters, arguments)                                                          \
    WRAP(cl_int, name, parameters) {                                                               \
        return fails(OPENCL_CALLS, #name) ? CL_OUT_OF_RESOURCES : __real_##name arguments;         \
    }

// One that returns what it makes, and has a last parameter `status`.
#define MAKER(type, name, counted, parameters, arguments)                                          \
    WRAP(type, name, parameters) {                                                                 \
        if (status)                                                                                \
            *status = CL_OUT_OF_RESOURCES;                                                         \
        type made = fails(OPENCL_CALLS, #name) ? NULL : __real_##name arguments;                   \
        objects += counted && made;                                                                \
        return made;                                                                               \
    }

#define RELEASE(type, name)                                                                        \
    WRAP(cl_int, name, (type object)) {                                                            \
        objects--;                                                                                 \
        return __real_##name(object);                                                              \
    }

// clang-format off
#define WAITS cl_uint waits, const cl_event *list, cl_event *event
CALL(clBuildProgram, (cl_program p, cl_uint n, const cl_device_id *d, const char *o, void *f, void *u), (p, n, d, o, f, u))
CALL(clCreateSubDevices, (cl_device_id d, const intptr_t *p, cl_uint n, cl_device_id *o, cl_uint *m), (d, p, n, o, m))
CALL(clEnqueueReadBuffer, (cl_command_queue q, cl_mem m, cl_bool b, size_t o, size_t n, void *h, WAITS), (q, m, b, o, n, h, waits, list, event))
CALL(clEnqueueWriteBuffer, (cl_command_queue q, cl_mem m, cl_bool b, size_t o, size_t n, const void *h, WAITS), (q, m, b, o, n, h, waits, list, event))
CALL(clFlush, (cl_command_queue q), (q))
CALL(clSetKernelArg, (cl_kernel k, cl_uint i, size_t n, const void *v), (k, i, n, v))
MAKER(cl_mem, clCreateBuffer, true, (cl_context c, cl_mem_flags f, size_t n, void *h, cl_int *status), (c, f, n, h, status))
MAKER(cl_command_queue, clCreateCommandQueue, true, (cl_context c, cl_device_id d, cl_bitfield p, cl_int *status), (c, d, p, status))
MAKER(cl_context, clCreateContext, true, (const intptr_t *p, cl_uint n, const cl_device_id *d, void *f, void *u, cl_int *status), (p, n, d, f, u, status))
MAKER(cl_kernel, clCreateKernel, true, (cl_program p, const char *n, cl_int *status), (p, n, status))
MAKER(cl_program, clCreateProgramWithBinary, true, (cl_context c, cl_uint n, const cl_device_id *d, const size_t *l, const unsigned char **b, cl_int *s, cl_int *status), (c, n, d, l, b, s, status))
MAKER(cl_program, clCreateProgramWithSource, true, (cl_context c, cl_uint n, const char **s, const size_t *l, cl_int *status), (c, n, s, l, status))
MAKER(void *, clEnqueueMapBuffer, false, (cl_command_queue q, cl_mem m, cl_bool b, cl_map_flags f, size_t o, size_t n, WAITS, cl_int *status), (q, m, b, f, o, n, waits, list, event, status))
RELEASE(cl_command_queue, clReleaseCommandQueue)
RELEASE(cl_context, clReleaseContext)
RELEASE(cl_event, clReleaseEvent)
RELEASE(cl_kernel, clReleaseKernel)
RELEASE(cl_mem, clReleaseMemObject)
RELEASE(cl_program, clReleaseProgram)

WRAP(cl_int, clEnqueueNDRangeKernel, (cl_command_queue q, cl_kernel k, cl_uint n, const size_t *o, const size_t *g, const size_t *l, WAITS)) {
    if (fails(OPENCL_CALLS, "clEnqueueNDRangeKernel"))
        return CL_OUT_OF_RESOURCES;
    objects += event != NULL;
    return __real_clEnqueueNDRangeKernel(q, k, n, o, g, l, waits, list, event);
}
// clang-format on

// A driver reports here the commands that have failed, once they have all ended.
WRAP(cl_int, clFinish, (cl_command_queue queue)) {
    const cl_int status = __real_clFinish(queue);
    return fails(OPENCL_CALLS, "clFinish") ? CL_OUT_OF_RESOURCES : status;
}
// NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses,cert-dcl*)

typedef bool attempt_fn(void *context);

// Runs the attempt with its first call failing, then its second, and so on until it has no more.
// An attempt with `optional` calls, as for a cache, may succeed in spite of a failure.
static void fail_each(kind of, attempt_fn *attempt, void *context, bool optional) {
    failing_kind = of;
    const size_t bytes = jb_memory_in_use();
    const long made = objects;
    for (long call = 1;; call++) {
        countdown = call;
        const bool succeeded = attempt(context), injected = countdown <= 0;
        countdown = 0;
        if (succeeded == jb_failed(&error) || (succeeded == injected && !(injected && optional)))
            fail_msg("with call %ld (%s) failing, it %s, and the error is '%s'", call,
                     injected ? failed_call : "none", succeeded ? "succeeded" : "failed",
                     error.message);
        if (jb_memory_in_use() != bytes || objects != made)
            fail_msg("call %ld (%s) left %zd bytes and %ld objects", call, failed_call,
                     (ssize_t)(jb_memory_in_use() - bytes), objects - made);
        if (!injected) {
            assert_true(call > 1);
            return;
        }
        assert_int_equal(error.out_of_memory, !succeeded && of == ALLOCATIONS);
        if (!succeeded)
            assert_error(of == ALLOCATIONS ? "out of memory" : failed_call);
    }
}

// What follows the work itself is not made to fail.
static long pause_failures(void) {
    return atomic_exchange(&countdown, 0);
}

typedef struct {
    jb_execution execution;
    const jb_digest *expected;
} join;

static bool join_once(void *context) {
    const join *const j = context;
    jb_execution e = j->execution;
    const bool joined = jb_execution_stage(&e, &error) && jb_execution_complete(&e, &error);
    const long left = pause_failures();
    if (joined)
        assert_ok(jb_result_is_right(e.query, &e.result, j->expected, machine.all_cores, &error));
    jb_execution_release(&e);
    if (e.backend.device) {
        assert_int_equal(e.backend.device->used_bytes, 0);
        jb_device_trim(e.backend.device);
    }
    countdown = left;
    return joined;
}

static const jb_awkward joins[] = {
    {"plain", {700, 300}, {"k:i64:200 p:i64:any"}, "k", NULL},
    {"residual", {300, 200}, {"k:i64?:50 p:i64?:any"}, "l.k = r.k and l.p < r.p and r.k > 3", NULL},
    {"texts", {200, 100}, {"k:str?:60 j:i64:3 p:str:any"}, "k,j", "l.j > 0"},
    {"band", {200, 100}, {"k:i64:300 p:i64:any"}, "l.k between r.k - 1 and r.k + 1", NULL},
    {"large", {70000, 40000}, {"k:i64:any p:i64:any"}, "k", NULL},
};

// Every strategy meets every join, and the other choices take turns. A device, being slow to
// compile, has only the first `join_count`.
static void fail_joins(kind of, jb_backend backend, size_t join_count, size_t types_each) {
    static const jb_join_type types[] = {JB_INNER, JB_FULL_OUTER, JB_ANTI};
    for (size_t i = 0, turn = 0; i < join_count * types_each; i++) {
        problem p = {0};
        const jb_query_text text = {.type = types[i % JB_COUNT(types)], .output = i / 2 % 3};
        assert_true(pose(&p, &joins[i / types_each], i, text));
        size_t tried = 0;
        for (jb_strategy strategy = JB_BROADCAST_HASH; strategy <= JB_CARTESIAN;
             strategy++, turn++) {
            const bool keyed = jb_strategies[strategy].needs_key;
            const jb_method method = {
                .strategy = strategy, .filter = keyed * (turn % JB_FILTERS), .build = turn % 2};
            backend.placement = turn / 2 % 2;
            jb_execution e = {.query = &p.query, .request = {.method = method}, .backend = backend};
            // The first run compiles what the device then keeps.
            if ((keyed || p.tables[JB_LEFT].rows < 1000) && !jb_execution_obstacle(&e)) {
                assert_ok(join_once(&(join){e, &p.expected}));
                fail_each(of, join_once, &(join){e, &p.expected}, false);
                tried++;
            }
        }
        assert_true(tried > 0);
        release_problem(&p);
    }
}

static void allocations_of_cpu_joins(void **state) {
    (void)state;
    fail_joins(ALLOCATIONS, cpu_backend(), JB_COUNT(joins), 3);
}

static bool generate_and_digest(void *context) {
    problem p = {0};
    const jb_query_text text = {
        .left = &p.tables[JB_LEFT],
        .right = &p.tables[JB_RIGHT],
        .type = JB_FULL_OUTER,
        .on = jb_workload_condition(context, &p.tables[JB_LEFT].arena, &error)};
    const bool made =
        text.on && jb_generate(p.tables, context, machine.all_cores, &error) &&
        jb_query_init(&p.query, &text, &error) &&
        jb_digest_reference(&p.expected, &p.query, true, UINT64_MAX, machine.all_cores, &error);
    release_problem(&p);
    return made;
}

static void allocations_of_tables_and_the_reference(void **state) {
    (void)state;
    jb_workload w = {.rows = {300, 200}, .key_columns = 2, .match = 1, .dups = 2, .payloads = 2};
    w.condition = JB_ON_BAND;
    fail_each(ALLOCATIONS, generate_and_digest, &w, false);
    w.condition = JB_ON_RESIDUAL;
    w.key_type = JB_KEY_STRING;
    w.sorted = true;
    w.zipf[JB_RIGHT] = w.nulls = 0.5;
    fail_each(ALLOCATIONS, generate_and_digest, &w, false);
}

static void fail_device_joins(kind of) {
    jb_device device;
    fail_joins(of, device_backend(&device, &jb_cpu_tuning, SIZE_MAX), 3, 1);
    jb_device_close(&device);
}

static void allocations_of_device_joins(void **state) {
    (void)state;
    fail_device_joins(ALLOCATIONS);
}

static void calls_of_device_joins(void **state) {
    (void)state;
    fail_device_joins(OPENCL_CALLS);
}

static void a_join_in_pieces(void **state) {
    (void)state;
    jb_device device;
    problem p = {0};
    jb_profile profile;
    assert_true(pose(&p, &(jb_awkward){"", {9000, 300}, {"k:i64:2000 p:i64:any"}, "k", NULL}, 1,
                     (jb_query_text){.type = JB_FULL_OUTER}));
    jb_execution e = {.query = &p.query,
                      .request = {.method = {.strategy = JB_BROADCAST_HASH, .build = JB_RIGHT}},
                      .backend = device_backend(&device, &jb_cpu_tuning, 1 << 20)};
    assert_true(check_join(&p, e.request.method, e.backend, &profile) && profile.pieces > 1);
    jb_device_trim(&device);
    fail_each(ALLOCATIONS, join_once, &(join){e, &p.expected}, false);
    fail_each(OPENCL_CALLS, join_once, &(join){e, &p.expected}, false);
    release_problem(&p);
    jb_device_close(&device);
}

static bool open_and_compile(void *context) {
    static const jb_embedded_file source[] = {{"k", "__kernel void k(__global int *p) { *p = 2; }"},
                                              {NULL, NULL}};
    jb_device device = {0};
    jb_program *const program = jb_device_open(&device, context, &error)
                                    ? jb_device_program(&device, source, "", &error)
                                    : NULL;
    const bool ready = program && jb_program_kernel(program, "k", &error);
    jb_device_close(&device);
    return ready;
}

static void opening_a_device_and_compiling(void **state) {
    (void)state;
    assert_true(jb_count_devices(&machine) > 0);
    jb_device_info info = machine.devices[0];
    info.compute_units = info.is_cpu ? 1 : info.compute_units;
    fail_each(OPENCL_CALLS, open_and_compile, &info, true);
    fail_each(ALLOCATIONS, open_and_compile, &info, true);
}

int main(int argc, char **argv) {
    const struct CMUnitTest on_cpu[] = {
        cmocka_unit_test(allocations_of_cpu_joins),
        cmocka_unit_test(allocations_of_tables_and_the_reference),
    };
    const struct CMUnitTest on_device[] = {
        cmocka_unit_test(allocations_of_device_joins),
        cmocka_unit_test(calls_of_device_joins),
        cmocka_unit_test(a_join_in_pieces),
        cmocka_unit_test(opening_a_device_and_compiling),
    };
    return argc > 1 && strcmp(argv[1], "opencl") == 0
               ? cmocka_run_group_tests(on_device, open_machine, close_machine)
               : cmocka_run_group_tests(on_cpu, open_machine, close_machine);
}
