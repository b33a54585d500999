// One word for each row's keys, as in join/keys.h but from the device's copy of the columns. Parts
// are packed, as many as fit with their ranges on the build side, and a hash of the others is
// added. Once those others have been checked again, equal words prove the packed ones equal.
#include "join/keys.h"
#include "join/opencl/job.h"
#include "table/evaluate.h"

// A part's codes count from the build side's lowest value, and one more is for all that it lacks.
// Without a range they are the values themselves.
static struct jb_cl_part measure_part(jb_cl_job *job, const jb_term *term) {
    const struct jb_cl_part whole = {.cap = UINT64_MAX};
    const size_t rows = job->pieces[job->build].rows;
    jb_cl *const cl = &job->cl;
    cl->width = sizeof(uint64_t);
    if (job->terms.keys.count == 1 || term->domain != JB_INT64 ||
        rows < job->query->tables[job->build]->rows || !jb_cl_start(cl))
        return whole;
    jb_mem values = jb_cl_as_words(
        cl, jb_cl_array_of(&job->pieces[job->build], term->operands[job->build].column), rows);
    const jb_cl_range range = jb_cl_key_range(cl, (jb_cl_tuples){values, NULL, rows});
    jb_cl_drop(cl, values);
    const uint64_t span = (uint64_t)range.high - (uint64_t)range.low + 1;
    return span ? (struct jb_cl_part){.shift = -(uint64_t)range.low, .cap = span} : whole;
}

void jb_cl_plan_key_words(jb_cl_job *job) {
    const unsigned __int128 all_words = (unsigned __int128)1 << 64;
    unsigned __int128 weight = 1;
    uint64_t packed = 0;
    for (size_t i = job->terms.keys.count; i-- > 0;) { // so that sorted rows give sorted words
        const jb_term *const term = &job->terms.keys.terms[i];
        if (jb_term_shift(term) || jb_nulls_match(term) || 2 * weight > all_words)
            continue;
        struct jb_cl_part part = measure_part(job, term);
        part.weight = (uint64_t)weight;
        if (weight * part.cap + weight > all_words)
            continue;
        job->parts[i] = part;
        weight += weight * part.cap;
        packed |= (uint64_t)1 << i;
    }
    jb_recheck_keys(&job->terms, packed);
}

void jb_cl_add_part(jb_cl *cl, size_t count, jb_cl_operand operand, struct jb_cl_part part,
                    bool is_first, jb_mem words, size_t first) {
    JB_LAUNCH(cl, "add_part", count, OPERAND(operand), LONG(part.shift), LONG(part.cap),
              LONG(part.weight), UINT(is_first), MEM(words), LONG(first));
}

jb_cl_array jb_cl_key_words(jb_cl_job *job, jb_side side) {
    const jb_condition *const keys = &job->terms.keys;
    if (!keys->count)
        return (jb_cl_array){0};
    if (jb_keys_are_plain(keys))
        return jb_cl_array_of(&job->pieces[side], keys->terms[0].operands[side].column);
    const jb_cl_rows rows = {.count = job->pieces[side].rows};
    jb_mem words = jb_cl_words(&job->cl, rows.count);
    for (size_t packed = 0, added = 0; packed < 2; packed++)
        for (size_t i = 0; i < keys->count; i++) {
            struct jb_cl_part part = job->parts[i];
            part.shift += side == JB_RIGHT ? (uint64_t)jb_term_shift(&keys->terms[i]) : 0;
            if (!!part.weight == packed)
                jb_cl_add_part(&job->cl, rows.count,
                               jb_cl_operand_of(job, &keys->terms[i], side, &rows), part, !added++,
                               words, 0);
        }
    return (jb_cl_array){words, job->cl.width};
}
