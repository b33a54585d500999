// A plug-in sees each side as one array of keys: the input's own where every row takes part, and
// else a copy of the active rows' keys, beside which their row numbers are kept.
#include "join/cpu/plugin.h"

#include <string.h>

#include "join/cpu/emit.h"
#include "join/cpu/read.h"
#include "table/evaluate.h"

typedef struct {
    atomic_size_t rows;
    char *keys; // the copy, if there is one
    size_t width;
    uint32_t *row_numbers; // none if every row is in its own place
} gathered_side;

typedef struct {
    jb_plugin_job offered; // first, so that the plug-in's pointer leads back here
    jb_job *job;
    gathered_side sides[2];
} hosting;

const char *jb_plugin_obstacle(const jb_method *method, const jb_query *query, bool on_device) {
    const jb_plugin *const plugin = jb_strategies[method->strategy].plugin;
    if (on_device)
        return "a plug-in runs on the CPU back ends";
    jb_terms terms;
    jb_place_terms(&terms, query);
    const jb_plugin_query asked = {.type = jb_types[query->type].name,
                                   .equalities = terms.keys.count,
                                   .comparisons = terms.residual.count,
                                   .build_rows = query->tables[method->build]->rows,
                                   .probe_rows = query->tables[jb_other(method->build)]->rows};
    if (!asked.equalities && !plugin->needs_no_equality)
        return "the plug-in needs an equality between the tables";
    const char *const reason = plugin->decline ? plugin->decline(&asked) : NULL;
    return reason ? reason : jb_method_obstacle(method, query);
}

static void gather_batch(jb_worker *worker, const jb_batch *batch, void *context) {
    gathered_side *const g = context;
    const jb_job *const job = worker->job;
    const size_t place = g->row_numbers ? atomic_fetch_add(&g->rows, batch->count)
                                        : jb_number_at(job, batch->carried, 0);
    if (g->row_numbers)
        job->kernels->narrow(g->row_numbers + place, batch->carried, batch->count);
    if (!g->keys)
        return;
    if (g->width > job->kernels->width)
        job->wide->widen(g->keys + place * g->width, batch->keys, batch->count);
    else
        memcpy(g->keys + place * g->width, batch->keys, batch->count * g->width);
}

static bool offer_side(hosting *h, jb_side side, size_t width, jb_plugin_side *offered) {
    jb_job *const job = h->job;
    const jb_input *const input = &job->inputs[side];
    gathered_side *const g = &h->sides[side];
    const bool whole = !input->active && !input->kept && !input->filter;
    const void *keys = input->keys.values;
    g->width = width;
    g->rows = whole ? input->rows : 0;
    if (!whole)
        JB_TRY(g->row_numbers = jb_job_allocate(job, input->rows * sizeof *g->row_numbers));
    if (keys && (!whole || input->keys.width != width))
        JB_TRY(keys = g->keys = jb_job_allocate(job, input->rows * width));
    if (g->keys || g->row_numbers)
        jb_read_parallel(job, jb_whole(input), gather_batch, g);
    *offered = (jb_plugin_side){g->rows, width == 8 ? keys : NULL, width == 4 ? keys : NULL};
    return true;
}

// Turns the plug-in's numbers into words that hold row numbers; false if one is out of range.
static bool to_words(const hosting *h, jb_side side, const uint32_t *places, size_t count,
                     jb_words *words) {
    const jb_job *const job = h->job;
    const gathered_side *const g = &h->sides[side];
    const uint32_t rows = (uint32_t)g->rows;
    uint32_t outside = 0;
    for (size_t i = 0; i < count; i++)
        outside |= places[i] >= rows;
    JB_TRY(!outside);
    uint32_t row_numbers[JB_BATCH];
    for (size_t i = 0; g->row_numbers && i < count; i++)
        row_numbers[i] = g->row_numbers[places[i]];
    const void *const numbers = g->row_numbers ? row_numbers : places;
    if (job->kernels == job->wide)
        job->wide->widen(words, numbers, count);
    else
        memcpy(words, numbers, count * sizeof *places);
    return true;
}

static void emit(jb_plugin_job *offered, size_t worker, const uint32_t *build_rows,
                 const uint32_t *probe_rows, size_t count) {
    const hosting *const h = (hosting *)offered;
    jb_job *const job = h->job;
    if (worker >= job->threads) {
        job->result->fault = "the plug-in emitted rows as a worker that does not exist";
        return;
    }
    for (size_t first = 0; first < count; first += JB_BATCH) {
        const size_t batch = jb_min(count - first, JB_BATCH);
        jb_words build, probe;
        if (to_words(h, job->build, build_rows + first, batch, &build) &&
            to_words(h, job->probe, probe_rows + first, batch, &probe))
            jb_emit_pairs(&job->workers[worker], &probe, &build, batch);
        else
            job->result->fault = "the plug-in emitted a row number that is out of range";
    }
}

static void parallel(jb_plugin_job *offered, size_t count, size_t grain, jb_plugin_task *task,
                     void *context) {
    jb_parallel(((hosting *)offered)->job->pool, count, jb_clamp(grain, 1, jb_max(count, 1)), task,
                context);
}

static void *allocate(jb_plugin_job *offered, size_t bytes) {
    return jb_job_allocate(((hosting *)offered)->job, bytes);
}

typedef struct {
    const jb_term *term;
    jb_side side;
    const uint32_t *row_numbers;
    int64_t *words;
} loading;

static void load_morsel(void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const loading *const l = context;
    for (size_t first = begin; first < end; first += JB_EVALUATED_ROWS) {
        const size_t count = jb_min(end - first, JB_EVALUATED_ROWS);
        const jb_row_set rows = {.list = l->row_numbers ? l->row_numbers + first : NULL,
                                 .first = first};
        jb_operand_batch batch;
        jb_load_operand(&batch, l->term, l->side, rows, count);
        memcpy(l->words + first, batch.words, count * sizeof *l->words);
    }
}

static const int64_t *load_operand(hosting *h, const jb_term *term, jb_side side) {
    const gathered_side *const g = &h->sides[side];
    loading l = {term, side, g->row_numbers, jb_job_allocate(h->job, g->rows * sizeof(int64_t))};
    if (l.words)
        jb_parallel(h->job->pool, g->rows, JB_MORSEL_ROWS, load_morsel, &l);
    return l.words;
}

static bool load_comparison(jb_plugin_job *offered, size_t index, jb_plugin_comparison *loaded) {
    static const char *const symbols[] = {[JB_NOT_EQUAL] = "<>",
                                          [JB_LESS] = "<",
                                          [JB_LESS_EQUAL] = "<=",
                                          [JB_GREATER] = ">",
                                          [JB_GREATER_EQUAL] = ">="};
    hosting *const h = (hosting *)offered;
    const jb_job *const job = h->job;
    for (size_t i = 0; i < job->terms.residual.count; i++) {
        const jb_term *const term = &job->terms.residual.terms[i];
        const jb_bound bound = jb_bound_of(term, job->build);
        if (jb_term_is_key(term) || term->domain == JB_TEXT ||
            bound.shift != (int64_t)bound.shift || index-- > 0)
            continue;
        *loaded = (jb_plugin_comparison){symbols[bound.op], load_operand(h, term, job->build),
                                         load_operand(h, term, job->probe), (int64_t)bound.shift};
        return loaded->build && loaded->probe;
    }
    return false;
}

void jb_run_plugin(jb_job *job) {
    const jb_plugin *const plugin = jb_strategies[job->method->strategy].plugin;
    const size_t width = plugin->takes_narrow_keys ? job->kernels->width : sizeof(int64_t);
    hosting h = {.offered = {.threads = job->threads,
                             .one_match_is_enough = jb_one_match_settles(job, job->probe) &&
                                                    !job->terms.residual.count,
                             .emit = emit,
                             .parallel = parallel,
                             .allocate = allocate,
                             .load_comparison = load_comparison},
                 .job = job};
    if (!offer_side(&h, job->build, width, &h.offered.build) ||
        !offer_side(&h, job->probe, width, &h.offered.probe))
        return;
    jb_end_phase(job->profile, JB_PHASE_PREPARE);
    const char *const failure = plugin->join(&h.offered);
    if (failure)
        jb_set_error(job->error, "the plug-in %s failed: %s", plugin->name, failure);
}
