// Each thread puts its rows into a buffer of its own, and holds the stream only to write that.
// A batch is first spelled column by column, where no value waits for the length of the one before,
// and then copied out row by row.
#include "table/csv.h"

#include <errno.h>

#include "runtime/basics.h"
#include "table/bytes.h"
#include "table/digits.h"
#include "table/number.h"

enum {
    BUFFER_BYTES = 1 << 18,        // within the L2 cache
    FULL_BYTES = BUFFER_BYTES / 2, // written at the end of a row; only a longer row is split
    PIECE_BYTES = 1024,            // of a text, put between two looks at the room that is left
    ROOM_BYTES = 2 * PIECE_BYTES + 64,
    BATCH_CELLS = 256, // with their digits, within the L1 cache
    SHORT_BYTES = 32,  // copied whole, whatever a short cell's length
};

typedef struct {
    const char *bytes;
    uint32_t length;
    bool quoted;
    char room[JB_NUMBER_TEXT];
} cell;

typedef struct {
    jb_new_file *file;
    jb_error *error;
    bool held; // the stream has part of a row
    char bytes[BUFFER_BYTES];
} buffer;

static char *flush(buffer *b, const char *end, bool row_ended) {
    FILE *const stream = b->file->stream;
    const size_t size = (size_t)(end - b->bytes);
    if (!b->held)
        flockfile(stream);
    if (!jb_failed(b->error) && fwrite_unlocked(b->bytes, 1, size, stream) != size)
        jb_set_error(b->error, "cannot write %s: %s", b->file->name, strerror(errno));
    b->held = !row_ended;
    if (row_ended)
        funlockfile(stream);
    return b->bytes;
}

static inline char *make_room(buffer *b, char *out) {
    return out > b->bytes + BUFFER_BYTES - ROOM_BYTES ? flush(b, out, false) : out;
}

// Quotes go on a text that would otherwise read back as NULL or as more than one field.
static inline bool needs_quotes(jb_text text) {
    size_t done = 0;
    for (; done + sizeof(jb_bytes) < text.length; done += sizeof(jb_bytes))
        if (jb_special_bits(jb_bytes_at(text.bytes + done), ','))
            return true;
    const uint64_t within = (1u << (text.length - done)) - 1;
    return (jb_special_bits(jb_bytes_at(text.bytes + done), ',') & within) || !text.length ||
           (text.length == 2 && memcmp(text.bytes, "\\N", 2) == 0);
}

// Copies up to each quote, and doubles it.
static inline char *put_piece(char *out, const char *from, const char *end) {
    while (from < end) {
        const jb_bytes bytes = jb_bytes_at(from);
        const size_t most = jb_min((size_t)(end - from), sizeof bytes);
        const size_t plain = (size_t)__builtin_ctzll(jb_bits_of(bytes == '"') | 1u << most);
        memcpy(out, &bytes, sizeof bytes);
        out[plain + 1] = '"';
        out += plain + (plain < most ? 2 : 0);
        from += plain + (plain < most);
    }
    return out;
}

static inline char *put_text(buffer *b, char *out, jb_text text, bool quoted) {
    *out = '"';
    out += quoted;
    for (; text.length > PIECE_BYTES; text.bytes += PIECE_BYTES, text.length -= PIECE_BYTES)
        out = make_room(b, put_piece(out, text.bytes, text.bytes + PIECE_BYTES));
    out = put_piece(out, text.bytes, text.bytes + text.length);
    *out = '"';
    return out + quoted;
}

static void spell_column(cell *cells, size_t stride, const jb_column *from, size_t first,
                         size_t count) {
    const jb_column column = *from; // a copy, which no store can change
    for (size_t row = first; column.values && column.kind == JB_TEXT && row < first + count; row++)
        __builtin_prefetch(jb_text_at(&column, row).bytes);
    for (size_t row = first; row < first + count; row++, cells += stride) {
        jb_text text = {cells->room, 0};
        bool quoted = false;
        const bool valid = column.values && (!column.valid || column.valid[row]);
        if (valid && column.kind == JB_TEXT) {
            quoted = needs_quotes(text = jb_text_at(&column, row));
        } else if (valid && column.kind == JB_REAL) {
            text = jb_spell(from, row, cells->room);
        } else if (valid) {
            text.bytes = jb_put_integer(cells->room + JB_INTEGER_ROOM, jb_integer_at(&column, row));
            text.length = (size_t)(cells->room + JB_INTEGER_ROOM - text.bytes);
        }
        cells->bytes = text.bytes;
        cells->length = (uint32_t)text.length;
        cells->quoted = quoted;
    }
}

// Puts a comma after each.
static inline char *put_cells(buffer *b, char *out, const cell *cells, size_t count) {
    for (const cell *c = cells; c < cells + count; c++) {
        out = make_room(b, out);
        const size_t length = c->length;
        if (c->quoted || length > SHORT_BYTES)
            out = put_text(b, out, (jb_text){c->bytes, length}, c->quoted);
        else
            out = (char *)memcpy(out, c->bytes, SHORT_BYTES) + length;
        *out++ = ',';
    }
    return out;
}

// A batch is several whole rows, or part of one.
static void write_rows(const jb_writer *writer, const jb_chunk *chunk, size_t begin, size_t end,
                       jb_error *error) {
    buffer b;
    b.file = writer->target;
    b.error = error;
    b.held = false;
    cell cells[BATCH_CELLS + 1]; // a short copy may run into the next
    const size_t columns = writer->column_count, step = jb_max(BATCH_CELLS / columns, 1);
    char *out = b.bytes;
    for (size_t first = begin; first < end && !jb_failed(error); first += step) {
        const size_t rows = jb_min(step, end - first);
        for (size_t done = 0; done < columns; done += BATCH_CELLS) {
            const size_t width = jb_min(columns - done, BATCH_CELLS);
            for (size_t i = 0; i < width; i++)
                spell_column(cells + i, width, &chunk->columns[done + i], first, rows);
            for (size_t row = 0; row < rows; row++) {
                out = put_cells(&b, out, cells + row * width, width);
                if (done + width == columns)
                    out[-1] = '\n';
            }
        }
        if (out > b.bytes + FULL_BYTES || b.held || first + rows == end)
            out = flush(&b, out, true);
    }
}

bool jb_csv_start(jb_writer *writer, jb_new_file *file, const jb_rows *rows, jb_error *error) {
    writer->write = write_rows;
    writer->target = file;
    writer->column_count = rows->column_count;
    buffer b = {.file = file, .error = error};
    char *out = b.bytes;
    jb_arena arena = {0};
    for (size_t i = 0; i < rows->column_count; i++) {
        const char *const name = rows->schema[i].name;
        const jb_text padded = {jb_format(&arena, error, "%s%*s", name, (int)sizeof(jb_bytes), ""),
                                strlen(name)};
        if (!padded.bytes)
            break;
        // A reader takes the delimiter from this line, and passes over a blank one.
        out = put_text(&b, make_room(&b, out), padded,
                       needs_quotes(padded) || strpbrk(name, ";\t|") || !jb_trim(padded).length);
        *out++ = i + 1 < rows->column_count ? ',' : '\n';
    }
    flush(&b, out, true);
    jb_arena_release(&arena);
    return !jb_failed(error);
}
