#include "table/csv.h"

#include <csv.h>
#include <string.h>

#include "table/number.h"

// Quotes go on a text that would otherwise read back as NULL or as more than one field.
static bool needs_quotes(jb_text text) {
    bool special = !text.length || (text.length == 2 && memcmp(text.bytes, "\\N", 2) == 0);
    for (size_t i = 0; i < text.length; i++) {
        const char byte = text.bytes[i];
        special |= (byte == ',') | (byte == '"') | (byte == '\n') | (byte == '\r');
    }
    return special;
}

static void write_field(FILE *stream, jb_text text) {
    if (needs_quotes(text))
        csv_fwrite(stream, text.bytes, text.length);
    else
        fwrite_unlocked(text.bytes, 1, text.length, stream);
}

void jb_csv_write(FILE *stream, const jb_rows *rows) {
    const size_t columns = rows->column_count;
    for (size_t i = 0; i < columns; i++) {
        const char *const name = rows->schema[i].name;
        // A reader takes the delimiter from this line.
        if (strpbrk(name, ";\t|"))
            csv_fwrite(stream, name, strlen(name));
        else
            write_field(stream, (jb_text){name, strlen(name)});
        putc_unlocked(i + 1 < columns ? ',' : '\n', stream);
    }
    for (const jb_chunk *chunk = rows->chunks; chunk && !ferror(stream); chunk = chunk->next)
        for (size_t row = 0; row < chunk->rows; row++)
            for (size_t i = 0; i < columns; i++) {
                char room[JB_NUMBER_TEXT];
                if (!jb_is_null(&chunk->columns[i], row))
                    write_field(stream, jb_spell(&chunk->columns[i], row, room));
                putc_unlocked(i + 1 < columns ? ',' : '\n', stream);
            }
}
