#include "check/digest.h"

#include <string.h>

#include "check/reference.h"
#include "runtime/basics.h"

void jb_digest_release(jb_digest *digest) {
    jb_arena_release(&digest->arena);
    *digest = (jb_digest){0};
}

// A column's values as 64 bits each, 0 for NULL: in `values`, unless they already lie so. Sets
// `*nulls` to NULL if there can be none.
static const uint64_t *load_cells(jb_cells cells, size_t count, uint64_t *restrict values,
                                  uint8_t **nulls) {
    const jb_column column = *cells.column;
    const size_t width = jb_kind_width(column.kind);
    if (cells.rows)
        jb_fetch_rows(&column, cells.rows, count);
    if (!column.valid && column.values && column.kind != JB_TEXT) {
        *nulls = NULL;
        if (!cells.rows && width == 8)
            return (const uint64_t *)column.values + cells.first;
        for (size_t i = 0; i < count; i++)
            values[i] = (uint64_t)jb_integer_at(&column, jb_cell_row(cells, i));
        return values;
    }
    for (size_t i = 0; i < count; i++) {
        const size_t row = jb_cell_row(cells, i);
        const bool null = jb_is_null(&column, row);
        (*nulls)[i] = null;
        values[i] = null                     ? 0
                    : column.kind == JB_TEXT ? jb_check_text_hash(jb_text_at(&column, row))
                                             : (uint64_t)jb_integer_at(&column, row);
    }
    return values;
}

// A step takes a row's 128 bits of state to as many others, whatever the value, so two rows that
// differ in one column cannot meet. The steps end with a mixing that is one to one as well.
void jb_hash_rows(const jb_view *view, uint64_t hashes[2][JB_VIEW_ROWS], uint64_t *sums) {
    const size_t count = view->count;
    const bool hashed = view->query->output != JB_OUTPUT_SUM;
    uint64_t *restrict const first = hashes[0], *restrict const second = hashes[1];
    for (size_t i = 0; i < count; i++)
        first[i] = hashed, second[i] = 2 * (uint64_t)hashed;
    for (size_t column = 0; column < view->query->column_count; column++) {
        const jb_cells cells = jb_cells_of(view, column);
        uint64_t room[JB_VIEW_ROWS], sum = 0;
        uint8_t flags[JB_VIEW_ROWS], *nulls = flags;
        const uint64_t *const values = load_cells(cells, count, room, &nulls);
        for (size_t i = 0; hashed && i < count; i++) {
            const uint64_t taken = first[i] + values[i];
            const unsigned __int128 product =
                (unsigned __int128)taken * UINT64_C(0xd6e8feb86659fd93);
            first[i] = second[i] + ((uint64_t)product ^ (uint64_t)(product >> 64));
            second[i] = taken;
        }
        for (size_t i = 0; hashed && nulls && i < count; i++)
            first[i] ^= nulls[i] * UINT64_C(0xa0761d6478bd642f);
        for (size_t i = 0; i < count; i++)
            sum += values[i];
        if (sums && jb_is_integer(cells.column->kind))
            sums[column] += sum;
    }
    for (size_t i = 0; hashed && i < count; i++) {
        second[i] = jb_check_mix(second[i] + first[i]);
        first[i] = jb_check_mix(first[i] ^ second[i]);
    }
}

void jb_visit_chunk(const jb_query *query, const jb_chunk *chunk, size_t worker, jb_view_fn *visit,
                    void *context) {
    for (size_t first = 0; first < chunk->rows; first += JB_VIEW_ROWS)
        visit(context,
              &(jb_view){.query = query,
                         .count = jb_min(chunk->rows - first, JB_VIEW_ROWS),
                         .chunk = chunk,
                         .first = first},
              worker);
}

// Each worker has a row of totals: the two hashes, then the sums.
typedef struct {
    const jb_query *query;
    uint64_t *totals;
    size_t stride;
    uint64_t most_rows;
    atomic_uint_least64_t rows;
    const jb_chunk **chunks;
} tally;

static bool tally_view(void *context, const jb_view *view, size_t worker) {
    tally *const t = context;
    uint64_t *const totals = t->totals + worker * t->stride;
    uint64_t hashes[2][JB_VIEW_ROWS], sums[2] = {0};
    jb_hash_rows(view, hashes, totals + 2);
    for (size_t i = 0; i < view->count; i++)
        sums[0] += hashes[0][i], sums[1] += hashes[1][i];
    totals[0] += sums[0];
    totals[1] += sums[1];
    return atomic_fetch_add(&t->rows, view->count) + view->count <= t->most_rows;
}

static bool start_tally(tally *t, jb_digest *digest, jb_pool *pool, jb_error *error) {
    t->stride = jb_round_up(2 + t->query->column_count, JB_CACHE_LINE / sizeof(uint64_t));
    t->totals = jb_allocate_zeroed(&digest->arena,
                                   jb_pool_threads(pool) * t->stride * sizeof(uint64_t), error);
    return t->totals;
}

static void finish_tally(const tally *t, jb_digest *digest, jb_pool *pool) {
    for (size_t i = t->stride; i < jb_pool_threads(pool) * t->stride; i++)
        t->totals[i % t->stride] += t->totals[i];
    digest->rows = t->rows;
    memcpy(digest->hash, t->totals, sizeof digest->hash);
    digest->sums = t->totals + 2;
}

bool jb_digest_reference(jb_digest *digest, const jb_query *query, bool indexed, uint64_t most_rows,
                         jb_pool *pool, jb_error *error) {
    tally t = {.query = query, .most_rows = most_rows};
    JB_TRY(start_tally(&t, digest, pool, error) &&
           jb_reference_join(query, indexed, pool, tally_view, &t, error));
    finish_tally(&t, digest, pool);
    return true;
}

static void tally_chunks(void *context, size_t begin, size_t end, size_t worker) {
    tally *const t = context;
    for (size_t i = begin; i < end; i++)
        jb_visit_chunk(t->query, t->chunks[i], worker, tally_view, t);
}

bool jb_digest_result(jb_digest *digest, const jb_query *query, const jb_result *result,
                      jb_pool *pool, jb_error *error) {
    tally t = {.query = query, .most_rows = UINT64_MAX};
    size_t count = 0;
    for (const jb_chunk *chunk = result->chunks; chunk; chunk = chunk->next)
        count++;
    JB_TRY(start_tally(&t, digest, pool, error));
    JB_TRY(t.chunks = jb_allocate(&digest->arena, count * sizeof(jb_chunk *), error));
    count = 0;
    for (const jb_chunk *chunk = result->chunks; chunk; chunk = chunk->next)
        t.chunks[count++] = chunk;
    jb_parallel(pool, count, 1, tally_chunks, &t);
    finish_tally(&t, digest, pool);
    if (query->output == JB_OUTPUT_SUM) {
        digest->rows = result->rows;
        for (size_t i = 0; i < query->column_count; i++)
            digest->sums[i] = result->sums[i];
    }
    return true;
}

bool jb_digests_agree(const jb_query *query, const jb_digest *a, const jb_digest *b) {
    return a->rows == b->rows && memcmp(a->hash, b->hash, sizeof a->hash) == 0 &&
           memcmp(a->sums, b->sums, query->column_count * sizeof *a->sums) == 0;
}

bool jb_result_is_right(const jb_query *query, const jb_result *result, const jb_digest *expected,
                        jb_pool *pool, jb_error *error) {
    jb_digest found = {0};
    const bool right = jb_digest_result(&found, query, result, pool, error) &&
                       jb_digests_agree(query, &found, expected) && result->rows == expected->rows;
    jb_digest_release(&found);
    return right && !result->fault;
}
