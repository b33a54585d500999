#include "bench/inputs.h"

#include "bench/cluster.h"

static void release_tables(jb_inputs *in) {
    for (size_t side = 0; side < 2; side++) {
        jb_table_release(&in->generated[side]);
        in->generated[side] = (jb_table){0};
    }
    in->tables_for = NULL;
}

void jb_keep_inputs_for(jb_inputs *in, const jb_case *c) {
    if (c && in->query_for && jb_cases_share(in->query_for, c, JB_QUERY_AXES))
        return;
    jb_digest_release(&in->expected);
    jb_query_release(&in->query);
    jb_arena_release(&in->arena);
    in->query_for = NULL;
    in->has_expected = false;
    in->obstacle = NULL;
    if (!c || (in->tables_for && !jb_cases_share(in->tables_for, c, JB_TABLE_AXES)))
        release_tables(in);
}

bool jb_make_tables(jb_inputs *in, const jb_case *c, jb_error *error) {
    if (in->sweep->given || in->tables_for)
        return true;
    const jb_workload workload = jb_workload_of(c);
    if (!jb_generate_slice(in->generated, &workload, jb_cluster.rank, jb_cluster.ranks,
                           in->sweep->machine->all_cores, error)) {
        release_tables(in);
        return false;
    }
    for (size_t side = 0; side < 2; side++)
        in->whole[side] = (jb_table){.name = in->generated[side].name,
                                     .rows = workload.rows[side],
                                     .column_count = in->generated[side].column_count,
                                     .columns = in->generated[side].columns};
    in->tables_for = c;
    return true;
}

bool jb_make_query(jb_inputs *in, const jb_case *c, jb_error *error) {
    if (in->query_for)
        return true;
    const jb_given_tables *const given = in->sweep->given;
    const jb_table *const tables = given ? given->tables : in->generated;
    const jb_workload workload = jb_workload_of(c);
    jb_query_text text = {.left = &tables[JB_LEFT],
                          .right = &tables[JB_RIGHT],
                          .type = jb_axis_of(c, JB_AXIS_TYPE),
                          .on = given ? given->on : NULL,
                          .where = given ? given->where : NULL,
                          .output = jb_axis_of(c, JB_AXIS_OUTPUT)};
    // A cross join has no condition, unless it is given one other than the default.
    if (!given && (text.type != JB_CROSS || workload.condition != JB_ON_EQUAL))
        JB_TRY(text.on = jb_workload_condition(&workload, &in->arena, error));
    jb_error problem = {0};
    if (!jb_query_init(&in->query, &text, &problem))
        JB_TRY(in->obstacle = jb_format(&in->arena, error, "%s", problem.message));
    for (size_t side = 0; !given && side < 2; side++)
        in->query.tables[side] = &in->whole[side];
    in->query_for = c;
    return true;
}

static size_t output_row_bytes(const jb_query *query) {
    size_t bytes = 0;
    for (size_t i = 0; query->output != JB_OUTPUT_SUM && i < query->column_count; i++) {
        const jb_output_column *const column = &query->columns[i];
        const jb_column *const source = column->sources[jb_source_side(column, true, true)];
        bytes += jb_kind_width(source->kind) + (source->valid != NULL);
    }
    return bytes;
}

// The reference runs before any join, so it also tells whether the output would fit.
bool jb_make_expected(jb_inputs *in, jb_error *error) {
    if (in->has_expected)
        return true;
    const jb_query *const query = &in->query;
    const size_t row_bytes = output_row_bytes(query);
    double room = (double)jb_memory_room();
    JB_TRY(jb_cluster.sum(&room, 1, error));
    const size_t fitting = row_bytes ? (size_t)(room / (double)row_bytes) : SIZE_MAX;
    const size_t most = jb_min(fitting, (size_t)(in->sweep->most_pairs / JB_PAIRS_PER_OUTPUT_ROW));
    jb_error problem = {0};
    double rows = jb_pair_count(query);
    if (query->on.count || query->where.count || rows <= (double)most) {
        in->has_expected = jb_cluster.expect(&in->expected, query, most,
                                             in->sweep->machine->all_cores, &problem) &&
                           in->expected.rows <= most;
        rows = (double)in->expected.rows;
    }
    if (in->has_expected)
        return true;
    if (most == fitting)
        jb_refuse_memory("at least",
                         (double)jb_memory_in_use() +
                             rows * (double)row_bytes / (double)jb_cluster.ranks,
                         &problem);
    else
        jb_set_error(&problem, "over %.3g rows take long to validate; raise --max-pairs",
                     (double)most);
    return (in->obstacle = jb_format(&in->arena, error, "%s", problem.message));
}
