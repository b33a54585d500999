#include <string.h>

#include "join/cpu/intervals.h"
#include "join/cpu/job.h"
#include "table/evaluate.h"

typedef struct {
    const jb_condition *condition;
    const uint8_t *before;
    uint8_t *flags;
} narrowing;

static void narrow_morsel(void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const narrowing *const n = context;
    if (n->before)
        memcpy(n->flags + begin, n->before + begin, end - begin);
    else
        memset(n->flags + begin, 1, end - begin);
    for (size_t first = begin; first < end; first += JB_EVALUATED_ROWS)
        jb_evaluate(n->condition, (jb_row_set[]){{.first = first}, {.first = first}},
                    jb_min(end - first, JB_EVALUATED_ROWS), n->flags + first);
}

// Replaces `flags` with those of its rows that also satisfy a one-sided condition.
static bool narrow_rows(jb_job *job, const uint8_t **flags, const jb_condition *condition,
                        size_t rows) {
    if (!condition->count)
        return true;
    narrowing n = {condition, *flags, jb_job_allocate(job, rows)};
    JB_TRY(n.flags);
    jb_parallel(job->pool, rows, JB_MORSEL_ROWS, narrow_morsel, &n);
    *flags = n.flags;
    return true;
}

static bool prepare_input(jb_job *job, jb_side side, bool keyed, bool by_row_number) {
    const jb_cargo cargo = by_row_number ? (jb_cargo){true, NULL} : jb_cargo_of(job->query, side);
    jb_input *const input = &job->inputs[side];
    *input = (jb_input){.side = side,
                        .rows = job->query->tables[side]->rows,
                        .payload = cargo.payload,
                        .active = job->keys.usable[side]};
    if (keyed)
        input->keys = job->keys.words[side];
    if (cargo.payload)
        input->carried = (jb_array){cargo.payload->values, jb_kind_width(cargo.payload->kind)};
    else if (!cargo.anything)
        input->carried = input->keys; // costs no further reading
    return narrow_rows(job, &input->kept, &job->terms.drops[side], input->rows) &&
           narrow_rows(job, &input->active, &job->terms.filters[side], input->rows);
}

static bool prepare_marks(jb_job *job, jb_side side) {
    const jb_input *const input = &job->inputs[side];
    if (!jb_emits_singles(&job->emits, side))
        return true;
    narrowing copy = {&(jb_condition){0}, input->kept, jb_job_allocate(job, input->rows)};
    JB_TRY(job->row_marks[side] = copy.flags);
    _Static_assert(JB_MARK_UNMATCHED == 1, "a kept row's flag is its first mark");
    jb_parallel(job->pool, input->rows, JB_MORSEL_ROWS, narrow_morsel, &copy);
    return true;
}

static bool prepare_keys(jb_job *job) {
    jb_terms *const terms = &job->terms;
    if (!terms->keys.count)
        return true;
    const jb_table *const *const tables = job->query->tables;
    const jb_scope scope = {{tables[JB_LEFT], tables[JB_RIGHT]}, &job->arena, job->error};
    JB_TRY(jb_encode_keys(&job->keys, &terms->keys, &scope, job->pool));
    if (!job->keys.exact)
        jb_recheck_keys(terms);
    return true;
}

bool jb_prepare(jb_job *job, bool keyed) {
    jb_terms *const terms = &job->terms;
    jb_place_terms(terms, job->query);
    jb_place_null_awareness(terms, job->query);
    const bool plugin = jb_strategies[job->method->strategy].plugin; // finds pairs of row numbers
    keyed |= plugin;
    if (!keyed)
        jb_take_loop_terms(&job->loop_terms, &terms->residual);
    JB_TRY(prepare_keys(job));

    const bool singles = jb_emits_any_singles(&job->emits);
    const bool marks_rows = singles && (terms->residual.count || !keyed || plugin);
    const bool by_row_number = plugin || marks_rows || terms->residual.count || terms->where.count;
    job->wanted = marks_rows ? (jb_emits){.pairs = true} : job->emits;
    size_t width = 4;
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++) {
        JB_TRY(prepare_input(job, side, keyed, by_row_number));
        JB_TRY(!marks_rows || prepare_marks(job, side));
        width =
            jb_max(width, jb_max(job->inputs[side].keys.width, job->inputs[side].carried.width));
    }
    job->kernels = jb_kernels_of_width(job, width);
    return true;
}
