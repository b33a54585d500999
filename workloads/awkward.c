#include "workloads/awkward.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/basics.h"
#include "workloads/random.h"

// A right side with no columns of its own has those of the left.
const jb_awkward jb_awkward_joins[] = {
    {"edges of int64", {300, 40}, {"k:i64:edge p:i64:any"}, "k", NULL},
    {"edges of int32", {40, 300}, {"k:i32:edge p:i32:any"}, "k", NULL},
    {"mixed widths", {513, 511}, {"k:i32?:edge p:i64:any", "k:i64:edge p:i32:any"}, "k", NULL},
    {"empty left", {0, 70}, {"k:i64?:9 p:i64:any"}, "k", NULL},
    {"empty right", {70, 0}, {"k:i64?:9 p:i64:any"}, "k", NULL},
    {"one row each", {1, 1}, {"k:i32:1"}, "k", NULL},
    {"NULL keys", {1000, 600}, {"k:i64?:900 p:i64?:any q:str?:any"}, "k", NULL},
    {"NULLs on the left", {513, 300}, {"k:i32?:600 p:i32:any", "k:i32:600 p:f64:any"}, "k", NULL},
    {"one key", {300, 700}, {"k:i64:1 p:i32:any"}, "k", NULL},
    {"hot key", {30000, 400}, {"k:i64:hot p:i64:any", "k:i64:900 p:i64:any"}, "k", NULL},
    {"hot build key", {400, 30000}, {"k:i32:900 p:i32:any", "k:i32:hot p:i32:any"}, "k", NULL},
    {"strided keys", {5000, 3000}, {"k:i64:strided p:i64:any"}, "k", NULL},
    {"clustered keys", {90000, 70000}, {"k:i64:clustered p:i64:any"}, "k", NULL},
    {"sorted", {40000, 9000}, {"k:i64:sorted p:i64:any"}, "k", NULL},
    {"one side sorted",
     {9000, 9000},
     {"k:i32?:sorted p:i32:any", "k:i32:9000 p:i32:any"},
     "k",
     NULL},
    {"many partitions", {150001, 110003}, {"k:i64:200000 p:i64:any"}, "k", NULL},
    {"many int32 partitions", {170003, 190001}, {"k:i32?:300000 p:i32:any"}, "k", NULL},
    {"reals", {200, 90}, {"k:f64?:edge p:i64:any"}, "k", NULL},
    {"integer against real", {300, 200}, {"k:i64:200 p:i64:any", "k:f64:200 p:i32:any"}, "k", NULL},
    {"texts", {300, 120}, {"k:str?:edge p:str:any"}, "k", NULL},
    {"long texts", {3000, 2000}, {"k:str:hot p:i64:any", "k:str:1500 p:i64:any"}, "k", NULL},
    {"packed keys", {900, 700}, {"a:i32?:9 b:i64:7 c:i32:11 p:i64:any"}, "a,b,c", NULL},
    {"wide keys", {900, 700}, {"a:i32:edge b:i64?:edge c:str:edge p:i32:any"}, "a,b,c", NULL},
    {"partly packed keys",
     {900, 700},
     {"a:i32:edge b:i32:edge c:i32?:edge p:i64:any"},
     "a,b,c",
     NULL},
    {"wide rows",
     {60000, 50000},
     {"k:i64?:clustered a:i32?:9 s:str:any x:f64:any"},
     "l.k = r.k and l.a <> r.a",
     NULL},
    {"null-safe", {200, 150}, {"k:i32?:60 p:i64:any"}, "l.k <=> r.k", NULL},
    {"null-safe edges", {90, 80}, {"k:i64?:edge s:str?:3"}, "l.k <=> r.k and l.s <=> r.s", NULL},
    {"offsets", {200, 150}, {"k:i64:edge p:i64:any"}, "l.k - 1 = r.k + 1", NULL},
    {"residual", {900, 800}, {"k:i64?:100 v:i32?:9"}, "l.k = r.k and l.v > r.v", NULL},
    {"residual on runs", {400, 500}, {"k:i32:3 v:f64?:edge"}, "l.k = r.k and l.v <= r.v", NULL},
    {"one-sided terms",
     {800, 900},
     {"k:i64:300 v:i32?:9 s:str?:edge"},
     "l.k = r.k and l.v < 6 and r.s <> 'a' and r.v is not null",
     NULL},
    {"where", {700, 600}, {"k:i64?:400 v:i32?:9"}, "k", "l.v <> 3"},
    {"where after padding", {700, 600}, {"k:i64:400 v:i32?:9"}, "k", "r.v is null and l.v < 7"},
    {"where on both", {700, 600}, {"k:i32:400 v:i32?:9"}, "k", "l.v <= r.v + 1"},
    {"band", {700, 5000}, {"k:i32?:9000 p:i32:any"}, "l.k between r.k - 3 and r.k + 2", NULL},
    {"band on edges",
     {99, 131},
     {"k:i64:edge p:i64:any", "k:i32:edge"},
     "l.k between r.k - 1 and r.k + 9223372036854775807",
     NULL},
    {"ranges", {20000, 7}, {"k:i64:50 a:i32?:50 b:f64:50"}, "l.k between r.a and r.b", NULL},
    {"overlaps",
     {3000, 2500},
     {"a:i32:sorted b:i64?:sorted"},
     "l.a <= r.b + 5 and l.b >= r.a - 9",
     NULL},
    {"band within keys",
     {2000, 3000},
     {"k:i32?:3 t:i64:9000 u:i32:9000"},
     "l.k = r.k and r.t between l.t - 90 and l.t and l.u < r.u",
     NULL},
    {"texts with one start",
     {900, 800},
     {"a:str:hot b:str:edge", "a:str?:2000"},
     "r.a < l.a and r.a >= l.b",
     NULL},
    {"not equal", {130, 70}, {"k:i32?:edge p:i64:any"}, "l.k <> r.k", NULL},
    {"order of texts",
     {90, 110},
     {"k:str?:edge v:f64:edge"},
     "l.k < r.k and l.v >= r.v - 0.5",
     NULL},
    {"no condition", {130, 70}, {"k:i32?:9", "p:i64:any"}, NULL, NULL},
};

const size_t jb_awkward_count = JB_COUNT(jb_awkward_joins);

enum { TEXT_ROOM = 32 };

static void store_edge(const jb_column *column, size_t row, uint64_t bits, char *text) {
    static const int64_t wide[] = {0,
                                   -1,
                                   1,
                                   2,
                                   INT64_MIN,
                                   INT64_MAX,
                                   INT64_MIN + 1,
                                   INT32_MIN,
                                   INT32_MAX,
                                   INT64_C(1) << 32,
                                   UINT32_MAX,
                                   INT64_MAX - 1};
    static const int32_t narrow[] = {
        0, -1, 1, 2, INT32_MIN, INT32_MAX, INT32_MIN + 1, INT32_MAX - 1};
    static const double reals[] = {0.0, -0.0, NAN, -NAN, INFINITY, -INFINITY, 1, 1.5, -1, 5e-324};
    static const char *const texts[] = {"",          "a",        "A",        "a ",
                                        "ab",        "abcdefg",  "abcdefgh", "abcdefghi",
                                        "abcdefghj", "\xc3\xa9", "\\N"};
    if (column->kind == JB_INT32)
        ((int32_t *)column->values)[row] = narrow[bits % JB_COUNT(narrow)];
    else if (column->kind == JB_INT64)
        ((int64_t *)column->values)[row] = wide[bits % JB_COUNT(wide)];
    else if (column->kind == JB_REAL)
        ((double *)column->values)[row] = reals[bits % JB_COUNT(reals)];
    else
        snprintf(text, TEXT_ROOM, "%s", texts[bits % JB_COUNT(texts)]);
}

static uint64_t draw_number(const char *values, size_t row, size_t rows, uint64_t bits) {
    if (strcmp(values, "any") == 0)
        return bits;
    if (strcmp(values, "sorted") == 0)
        return row * 9000 / rows - 100;
    if (strcmp(values, "strided") == 0)
        return bits % 4096 * (bits >> 63 ? UINT64_C(1) << 32 : UINT64_C(5000000000));
    if (strcmp(values, "clustered") == 0)
        return bits % 100000 + (bits >> 63 << 60);
    if (strcmp(values, "hot") == 0)
        return bits >> 63 ? 7 : bits % 2000;
    return bits % strtoull(values, NULL, 10);
}

static void store_number(const jb_column *column, size_t row, uint64_t number, char *text) {
    if (column->kind == JB_INT32)
        ((uint32_t *)column->values)[row] = (uint32_t)number;
    else if (column->kind == JB_INT64)
        ((uint64_t *)column->values)[row] = number;
    else if (column->kind == JB_REAL)
        ((double *)column->values)[row] = (double)number;
    else
        snprintf(text, TEXT_ROOM, "number %llu", (unsigned long long)number);
}

static bool add_column(jb_table *table, const char *spec, jb_random random, jb_error *error) {
    static const char *const kinds[] = {
        [JB_INT32] = "i32", [JB_INT64] = "i64", [JB_REAL] = "f64", [JB_TEXT] = "str"};
    char name[16], kind[8], values[16];
    if (sscanf(spec, "%15[^:]:%7[^:]:%15s", name, kind, values) != 3)
        return JB_FAIL(error, "bad column '%s'", spec);
    jb_column *const column = &table->columns[table->column_count++];
    *column = (jb_column){.name = jb_format(&table->arena, error, "%s", name)};
    while (column->kind < JB_TEXT && strncmp(kind, kinds[column->kind], 3) != 0)
        column->kind++;
    const size_t rows = table->rows;
    char *const heap =
        jb_allocate(&table->arena, column->kind == JB_TEXT ? rows * TEXT_ROOM : 0, error);
    column->heap = heap;
    column->values = jb_allocate(&table->arena, rows * jb_kind_width(column->kind), error);
    column->valid = kind[3] == '?' ? jb_allocate(&table->arena, rows, error) : NULL;
    JB_TRY(!jb_failed(error));
    for (size_t row = 0; row < rows; row++) {
        const philox4x64_ctr_t draw = jb_draw(random, row, table->column_count);
        char *const text = column->kind == JB_TEXT ? heap + row * TEXT_ROOM : heap;
        if (strcmp(values, "edge") == 0)
            store_edge(column, row, draw.v[0], text);
        else
            store_number(column, row, draw_number(values, row, rows, draw.v[0]), text);
        if (column->kind == JB_TEXT)
            ((int64_t *)column->values)[row] = jb_text_reference(row * TEXT_ROOM, strlen(text));
        if (column->valid)
            column->valid[row] = draw.v[1] % 5 != 0;
    }
    return true;
}

bool jb_make_awkward(jb_table tables[2], const jb_awkward *join, uint64_t seed, jb_error *error) {
    for (size_t side = 0; side < 2; side++) {
        jb_table *const table = &tables[side];
        const char *spec = side && join->columns[1] ? join->columns[1] : join->columns[0];
        table->name = side ? "the right table" : "the left table";
        table->rows = join->rows[side];
        JB_TRY(table->columns =
                   jb_allocate(&table->arena, strlen(spec) * sizeof(jb_column), error));
        for (; *spec; spec += strspn(spec, " ")) {
            JB_TRY(add_column(table, spec, (jb_random){seed, side}, error));
            spec += strcspn(spec, " ");
        }
    }
    return true;
}
