#include "table/npy_layout.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/basics.h"

// For a text to come from memory.
enum { ROWS_AHEAD = 16 };

static jb_npy_layout own_layout(const jb_column *column) {
    if (column->npy_type)
        return (jb_npy_layout){.letter = column->npy_type[1],
                               .item_size = strtoul(column->npy_type + 2, NULL, 10)};
    return (jb_npy_layout){.letter = (char)(column->kind == JB_TEXT   ? 'S'
                                            : column->kind == JB_REAL ? 'f'
                                                                      : 'i'),
                           .item_size = jb_kind_width(column->kind)};
}

// Whether a CSV column's text is a real, written just as it would be written back.
static bool is_plain_real(jb_text text) {
    double real;
    char room[JB_NUMBER_TEXT];
    JB_TRY(jb_read_number(text, &(int64_t){0}, &real) != JB_TEXT);
    const jb_text spelled = jb_spell(&(jb_column){.kind = JB_REAL, .values = &real}, 0, room);
    return spelled.length == text.length && memcmp(spelled.bytes, text.bytes, text.length) == 0;
}

typedef struct {
    const jb_column *column;
    atomic_size_t longest;
    atomic_bool reals;
} measuring;

static void measure_texts(void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    measuring *const m = context;
    size_t longest = 0;
    bool reals = m->reals;
    for (size_t row = begin; row < end; row++) {
        char room[JB_NUMBER_TEXT];
        if (jb_is_null(m->column, row))
            continue;
        const jb_text text = jb_spell(m->column, row, room);
        longest = jb_max(longest, text.length);
        reals = reals && m->column->untyped && is_plain_real(text);
    }
    if (!reals)
        m->reals = false;
    jb_atomic_max(&m->longest, longest);
}

// The key of a full join has rows from both tables, whose types may differ. Integers then widen;
// any other mixture becomes text, which loses nothing.
jb_npy_layout jb_npy_layout_of(const jb_rows *rows, size_t index, jb_pool *pool) {
    jb_npy_layout chosen = own_layout(&rows->schema[index]);
    for (const jb_chunk *chunk = rows->chunks; chunk; chunk = chunk->next) {
        const jb_column *const column = &chunk->columns[index];
        if (!column->values)
            continue;
        const jb_npy_layout own = own_layout(column);
        if (own.letter != chosen.letter || own.item_size != chosen.item_size) {
            const bool integers = jb_is_integer(column->kind) && strchr("iub", chosen.letter);
            const bool reals = own.letter == 'f' && chosen.letter == 'f';
            chosen.letter = (char)(integers ? 'i' : reals ? 'f' : 'S');
            chosen.item_size = 8;
        }
        chosen.has_nulls |= column->valid != NULL;
    }
    if (chosen.letter != 'S')
        return chosen;
    measuring m = {.longest = 1, .reals = rows->schema[index].untyped};
    for (const jb_chunk *chunk = rows->chunks; chunk; chunk = chunk->next)
        if ((m.column = &chunk->columns[index])->values)
            jb_parallel(pool, chunk->rows, JB_WRITTEN_ROWS, measure_texts, &m);
    return (jb_npy_layout){m.reals ? 'f' : 'S', m.reals ? sizeof(double) : m.longest,
                           chosen.has_nulls};
}

void jb_npy_items(char *items, jb_npy_layout layout, const jb_column *column, size_t first,
                  size_t count) {
    memset(items, 0, count * layout.item_size);
    for (size_t row = first; row < first + count; row++, items += layout.item_size) {
        union {
            int64_t integer;
            double real;
            float single;
            char room[JB_NUMBER_TEXT];
        } item;
        jb_text bytes = {item.room, layout.item_size};
        if (column->kind == JB_TEXT && row + ROWS_AHEAD < first + count)
            __builtin_prefetch(jb_text_at(column, row + ROWS_AHEAD).bytes);
        if (jb_is_null(column, row))
            continue;
        if (layout.letter == 'S')
            bytes = jb_spell(column, row, item.room);
        else if (layout.letter != 'f')
            item.integer = jb_integer_at(column, row); // its low bytes come first
        else if (column->kind == JB_TEXT)
            jb_read_number(jb_text_at(column, row), &(int64_t){0}, &item.real);
        else if (layout.item_size == sizeof(float))
            item.single = (float)jb_real_at(column, row);
        else
            item.real = jb_real_at(column, row);
        memcpy(items, bytes.bytes, bytes.length);
    }
}
