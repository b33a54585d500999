// Finding rows that two results disagree on, without storing either. One pass sums the rows' hashes
// into bins, adding one result's and subtracting the other's. A second pass counts the rows of the
// first bins that did not cancel.
#include <inttypes.h>
#include <pthread.h>

#include "check/digest.h"
#include "check/reference.h"
#include "runtime/basics.h"
#include "table/number.h"

enum { BINS = 1 << 20, CHOSEN_BINS = 4, MOST_TRACKED = 4096, MOST_SHOWN = 8, ROW_TEXT = 160 };

typedef struct {
    uint64_t hash;
    int64_t surplus; // how many more the join has than the reference
    char text[ROW_TEXT];
} tracked_row;

typedef struct {
    int sign;
    bool tracking;
    pthread_mutex_t mutex;
    atomic_uint_least64_t bins[BINS];
    size_t tracked_count;
    tracked_row tracked[MOST_TRACKED];
} search;

static void spell_row(char text[ROW_TEXT], const jb_view *view, size_t i) {
    size_t used = 0;
    text[0] = '\0';
    for (size_t column = 0; column < view->query->column_count && used < ROW_TEXT; column++) {
        const jb_cells cells = jb_cells_of(view, column);
        const size_t row = jb_cell_row(cells, i);
        char room[JB_NUMBER_TEXT];
        const jb_text value = jb_is_null(cells.column, row) ? (jb_text){"NULL", 4}
                                                            : jb_spell(cells.column, row, room);
        used += (size_t)snprintf(text + used, ROW_TEXT - used, "%s%.*s", column ? ", " : "",
                                 (int)value.length, value.bytes);
    }
}

static void track(search *s, uint64_t hash, const jb_view *view, size_t i) {
    pthread_mutex_lock(&s->mutex);
    size_t at = 0;
    while (at < s->tracked_count && s->tracked[at].hash != hash)
        at++;
    if (at == s->tracked_count && at < MOST_TRACKED) {
        s->tracked[s->tracked_count++].hash = hash;
        spell_row(s->tracked[at].text, view, i);
    }
    if (at < MOST_TRACKED)
        s->tracked[at].surplus += s->sign;
    pthread_mutex_unlock(&s->mutex);
}

static bool search_view(void *context, const jb_view *view, size_t worker) {
    (void)worker;
    search *const s = context;
    uint64_t hashes[2][JB_VIEW_ROWS];
    jb_hash_rows(view, hashes, NULL);
    for (size_t i = 0; i < view->count; i++) {
        atomic_uint_least64_t *const bin = &s->bins[hashes[0][i] % BINS];
        if (!s->tracking)
            *bin += (uint64_t)s->sign * hashes[1][i];
        else if (*bin)
            track(s, hashes[1][i], view, i);
    }
    return true;
}

static bool visit_both(search *s, const jb_query *query, const jb_result *result, jb_pool *pool,
                       jb_error *error) {
    s->sign = 1;
    for (const jb_chunk *chunk = result->chunks; chunk; chunk = chunk->next)
        jb_visit_chunk(query, chunk, 0, search_view, s);
    s->sign = -1;
    return jb_reference_join(query, true, pool, search_view, s, error);
}

static bool print_rows(FILE *stream, search *s, const jb_query *query, const jb_result *result,
                       jb_pool *pool, jb_error *error) {
    JB_TRY(visit_both(s, query, result, pool, error));
    for (size_t bin = 0, chosen = 0; bin < BINS; bin++)
        if (s->bins[bin] && chosen++ >= CHOSEN_BINS)
            s->bins[bin] = 0;
    s->tracking = true;
    JB_TRY(visit_both(s, query, result, pool, error));
    for (size_t i = 0, shown = 0; i < s->tracked_count && shown < MOST_SHOWN; i++) {
        const int64_t surplus = s->tracked[i].surplus;
        if (surplus == 0)
            continue;
        fprintf(stream, "  %s %" PRId64 " of (%s)\n", surplus > 0 ? "extra  " : "missing",
                imaxabs(surplus), s->tracked[i].text);
        shown++;
    }
    return true;
}

bool jb_print_mismatch(FILE *stream, const jb_query *query, const jb_result *result,
                       const jb_digest *expected, jb_pool *pool, jb_error *error) {
    if (result->fault)
        fprintf(stream, "  %s\n", result->fault);
    fprintf(stream, "  %" PRIu64 " rows; the reference has %" PRIu64 "\n", (uint64_t)result->rows,
            expected->rows);
    if (query->output == JB_OUTPUT_SUM) {
        for (size_t i = 0; i < query->column_count; i++)
            fprintf(stream, "  sum of %s: %" PRId64 "; the reference has %" PRId64 "\n",
                    query->columns[i].name, (int64_t)result->sums[i], (int64_t)expected->sums[i]);
        return true;
    }
    jb_arena arena = {0};
    search *const s = jb_allocate_zeroed(&arena, sizeof *s, error);
    const bool printed = s && pthread_mutex_init(&s->mutex, NULL) == 0 &&
                         print_rows(stream, s, query, result, pool, error);
    jb_arena_release(&arena);
    return printed;
}
