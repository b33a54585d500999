// The reference joins this rank's left slice with each rank's right slice in turn, and notes which
// rows had a match. Those that come out on their own follow at the end. It routes nothing by key,
// and moves rows only with MPI's own collectives. Digests are sums, so the ranks' add up.
#include "mpi/check.h"

#include <inttypes.h>

#include "check/reference.h"
#include "mpi/slices.h"

typedef struct {
    jb_slices slices;
    const jb_emits *emits;
    jb_digest *digest;
    uint64_t most_rows;
    uint8_t *matched[2];       // the rows of its own slices
    uint8_t *visitors_matched; // those of the right slice that it has now
} reference;

static bool add_up(jb_digest *digest, const jb_query *query, jb_error *error) {
    return jb_reduce(&digest->rows, 1, MPI_UINT64_T, MPI_SUM, error) &&
           jb_reduce(digest->hash, 2, MPI_UINT64_T, MPI_SUM, error) &&
           jb_reduce(digest->sums, query->column_count, MPI_UINT64_T, MPI_SUM, error);
}

static bool add_output(reference *r, const jb_query *query) {
    jb_digest *const sum = r->digest, part = {0};
    const bool made = sum->rows > r->most_rows ||
                      jb_digest_reference(&part, query, true, r->most_rows - sum->rows,
                                          r->slices.pool, r->slices.error);
    sum->rows += part.rows;
    sum->hash[0] += part.hash[0];
    sum->hash[1] += part.hash[1];
    for (size_t i = 0; part.sums && i < query->column_count; i++)
        sum->sums[i] += part.sums[i];
    jb_digest_release(&part);
    return made;
}

static bool note_matches(void *context, const jb_view *view, size_t worker) {
    (void)worker;
    const reference *const r = context;
    for (size_t i = 0; i < view->count; i++) {
        __atomic_store_n(&r->matched[JB_LEFT][view->rows[JB_LEFT][i]], 1, __ATOMIC_RELAXED);
        if (view->rows[JB_RIGHT])
            __atomic_store_n(&r->visitors_matched[view->rows[JB_RIGHT][i]], 1, __ATOMIC_RELAXED);
    }
    return true;
}

static void broadcast(const jb_slices *s, const jb_table *table, size_t from) {
    const jb_arrays arrays = jb_arrays_of(s, table);
    for (size_t i = 0; i < arrays.count && table->rows; i++) {
        MPI_Datatype row;
        MPI_Type_contiguous((int)arrays.of[i].width, MPI_BYTE, &row);
        MPI_Type_commit(&row);
        MPI_Bcast(arrays.of[i].data, (int)table->rows, row, (int)from, MPI_COMM_WORLD);
        MPI_Type_free(&row);
    }
}

static bool meet_slice(reference *r, size_t owner, jb_arena *arena) {
    jb_slices *const s = &r->slices;
    const size_t rows =
        jb_slice_of(s->whole->tables[JB_RIGHT]->rows, owner, jb_cluster.ranks).count;
    jb_table tables[2] = {s->own[JB_LEFT], s->own[JB_RIGHT]};
    jb_query query = s->query;
    JB_TRY(owner == jb_cluster.rank ||
           jb_table_like(s, &tables[JB_RIGHT], &s->own[JB_RIGHT], rows, arena));
    JB_TRY((r->visitors_matched = jb_allocate_zeroed(arena, rows, s->error)) &&
           jb_restate(s, &query, tables) && jb_agree(s->error));
    broadcast(s, &tables[JB_RIGHT], owner);
    query.type = r->emits->pairs ? JB_INNER : JB_SEMI;
    JB_TRY(!r->emits->pairs || add_output(r, &query));
    if (jb_emits_any_singles(r->emits) && r->digest->rows <= r->most_rows)
        jb_reference_join(&query, true, s->pool, note_matches, r, s->error);
    JB_TRY(jb_agree(s->error));
    if (r->emits->unmatched[JB_RIGHT])
        MPI_Reduce(r->visitors_matched, r->matched[JB_RIGHT], (int)rows, MPI_UINT8_T, MPI_BOR,
                   (int)owner, MPI_COMM_WORLD);
    return true;
}

// Under NOT IN, a comparison with NULL keeps a row out as a match does.
static bool note_unknowns(reference *r) {
    const jb_slices *const s = &r->slices;
    const jb_operand *const keys = s->query.on.terms[0].operands;
    int any = jb_has_nulls(keys[JB_RIGHT].column, s->own[JB_RIGHT].rows);
    JB_TRY(jb_reduce(&any, 1, MPI_INT, MPI_LOR, s->error));
    for (size_t row = 0; s->whole->tables[JB_RIGHT]->rows && row < s->own[JB_LEFT].rows; row++)
        r->matched[JB_LEFT][row] |= any || jb_is_null(keys[JB_LEFT].column, row);
    return true;
}

static bool add_singles(reference *r, jb_side side) {
    jb_query query = r->slices.query;
    jb_table none = r->slices.own[jb_other(side)];
    jb_column marked = r->slices.own[side].columns[0];
    none.rows = 0;
    marked.valid = r->matched[side];
    query.tables[jb_other(side)] = &none;
    query.type = jb_type_keeping(r->emits->pairs, side == JB_LEFT, side == JB_RIGHT);
    jb_require(&query, side, &marked, r->emits->matched[side] ? JB_IS_NOT_NULL : JB_IS_NULL);
    return add_output(r, &query);
}

static bool run(reference *r) {
    jb_slices *const s = &r->slices;
    JB_TRY(jb_slices_init(s));
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++)
        JB_TRY(r->matched[side] = jb_allocate_zeroed(&s->arena, s->own[side].rows, s->error));
    JB_TRY(r->digest->sums = jb_allocate_zeroed(
               &r->digest->arena, s->query.column_count * sizeof(uint64_t), s->error));
    for (size_t owner = 0; owner < jb_cluster.ranks; owner++) {
        jb_arena arena = {0};
        const bool met = meet_slice(r, owner, &arena);
        jb_arena_release(&arena);
        JB_TRY(met);
    }
    JB_TRY(!jb_types[s->query.type].null_aware || note_unknowns(r));
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++)
        JB_TRY(!jb_emits_singles(r->emits, side) || add_singles(r, side));
    return true;
}

bool jb_mpi_expect(jb_digest *digest, const jb_query *query, uint64_t most_rows, jb_pool *pool,
                   jb_error *error) {
    reference r = {.slices = {.whole = query, .pool = pool, .error = error},
                   .emits = &jb_types[query->type].emits,
                   .digest = digest,
                   .most_rows = most_rows};
    run(&r);
    jb_arena_release(&r.slices.arena);
    return add_up(digest, query, error);
}

bool jb_mpi_is_right(const jb_query *query, const jb_result *result, const jb_digest *expected,
                     jb_pool *pool, jb_error *error) {
    jb_digest found = {0};
    jb_digest_result(&found, query, result, pool, error);
    int faulty = result->fault || found.rows != result->rows;
    const bool right = add_up(&found, query, error) &&
                       jb_reduce(&faulty, 1, MPI_INT, MPI_LOR, error) && !faulty &&
                       jb_digests_agree(query, &found, expected);
    jb_digest_release(&found);
    return right;
}

bool jb_mpi_print_mismatch(FILE *stream, const jb_query *query, const jb_result *result,
                           const jb_digest *expected, jb_pool *pool, jb_error *error) {
    (void)query, (void)pool;
    uint64_t rows = result->rows;
    JB_TRY(jb_reduce(&rows, 1, MPI_UINT64_T, MPI_SUM, error));
    if (result->fault)
        fprintf(stream, "  rank %zu: %s\n", jb_cluster.rank, result->fault);
    if (!jb_cluster.rank)
        fprintf(stream, "  the ranks have %" PRIu64 " rows, and the reference %" PRIu64 "%s\n",
                rows, expected->rows, rows == expected->rows ? ", but not the same ones" : "");
    return true;
}
