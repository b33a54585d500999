#include "table/csv_scan.h"

#include "table/bytes.h"
#include "table/csv.h"
#include "table/number.h"

#define INLINE static inline __attribute__((always_inline))

enum { WINDOW = 64 };

// Goes from one special byte to the next.
typedef struct {
    const char *window;
    uint64_t ahead; // a bit for each one in the window that has not been passed
    char delimiter;
} cursor;

INLINE uint64_t specials_in(const char *window, char delimiter) {
    uint64_t bits = 0;
    for (size_t i = 0; i < WINDOW; i += sizeof(jb_bytes))
        bits |= jb_special_bits(jb_bytes_at(window + i), delimiter) << i;
    return bits;
}

INLINE cursor cursor_of(const jb_csv_scanner *s) {
    return (cursor){s->at, s->at < s->end ? specials_in(s->at, s->delimiter) : 0, s->delimiter};
}

INLINE const char *next_special(cursor *c) {
    while (!c->ahead)
        c->ahead = specials_in(c->window += WINDOW, c->delimiter);
    const char *const found = c->window + __builtin_ctzll(c->ahead);
    c->ahead &= c->ahead - 1;
    return found;
}

static size_t fail(jb_csv_scanner *s, jb_csv_fault fault, const char *at) {
    s->fault = fault;
    s->at = at;
    return 0;
}

// Passes the rest of a quoted field, and returns its closing quote or the end of the text.
INLINE const char *closing_quote(cursor *c, const char *text_end, jb_quoting *quoting) {
    for (*quoting = JB_QUOTED;;) {
        const char *const found = next_special(c);
        if (found >= text_end || (*found == '"' && found[1] != '"'))
            return found;
        if (*found == '"') {
            *quoting = JB_QUOTES_INSIDE;
            next_special(c);
        }
    }
}

INLINE size_t scan_record(jb_csv_scanner *s, cursor *c, jb_csv_field *fields, size_t room) {
    size_t count = 0;
    const char *stop;
    for (const char *start = s->at;; start = stop + 1) {
        const char *end = stop = next_special(c);
        jb_quoting quoting = JB_UNQUOTED;
        if (*stop == '"') {
            if (stop != start++)
                return fail(s, JB_CSV_STRAY_QUOTE, stop);
            if ((end = closing_quote(c, s->text_end, &quoting)) >= s->text_end)
                return fail(s, JB_CSV_OPEN_QUOTE, start);
            if ((stop = next_special(c)) != end + 1)
                return fail(s, JB_CSV_STRAY_QUOTE, start);
        }
        if (end - start > JB_MAX_TEXT)
            return fail(s, JB_CSV_LONG_FIELD, start);
        if (count < room)
            fields[count] = (jb_csv_field){start, (uint32_t)(end - start), quoting};
        count++;
        if (*stop != c->delimiter)
            break;
    }
    if (*stop == '\r' && stop[1] == '\n')
        stop = next_special(c);
    s->at = stop + 1;
    return count;
}

size_t jb_csv_scan_record(jb_csv_scanner *scanner, jb_csv_field *fields, size_t room) {
    cursor c = cursor_of(scanner);
    return scanner->at < scanner->end ? scan_record(scanner, &c, fields, room) : 0;
}

size_t jb_csv_scan(jb_csv_scanner *scanner, jb_csv_field *fields, size_t columns, size_t most) {
    jb_csv_scanner s = *scanner; // a copy can stay in registers
    cursor c = cursor_of(&s);
    size_t records = 0;
    while (records < most && s.at < s.end && !s.fault) {
        const char *const start = s.at;
        const size_t count = scan_record(&s, &c, fields, columns);
        if (count == columns) {
            if (fields[columns - 1].bytes == start + columns - 1 && !fields[columns - 1].length &&
                columns > 1 && !s.empty_records++)
                s.first_empty = start;
            fields += columns;
            records++;
        } else if (count > 1 ||
                   (count && jb_trim((jb_text){fields->bytes, fields->length}).length)) {
            s.fields = count;
            fail(&s, JB_CSV_RAGGED, start);
        }
    }
    *scanner = s;
    return records;
}

// Sets each bit that has an odd number of set bits at or below it.
static uint64_t running_parity(uint64_t bits) {
    for (size_t shift = 1; shift < WINDOW; shift *= 2)
        bits ^= bits << shift;
    return bits;
}

jb_csv_survey jb_csv_survey_of(const char *text, size_t size) {
    jb_csv_survey survey = {0};
    uint64_t odd = 0;
    for (size_t done = 0; done < size; done += WINDOW) {
        uint64_t quotes = 0, ends = 0;
        for (size_t i = 0; i < WINDOW; i += sizeof(jb_bytes)) {
            const jb_bytes bytes = jb_bytes_at(text + done + i);
            const jb_bytes next = jb_bytes_at(text + done + i + 1);
            quotes |= jb_bits_of(bytes == '"') << i;
            ends |= jb_bits_of((bytes == '\n') | ((bytes == '\r') & (next != '\n'))) << i;
        }
        const uint64_t within = size - done < WINDOW ? (UINT64_C(1) << (size - done)) - 1 : ~0ull;
        odd = running_parity(quotes & within) ^ -(odd >> (WINDOW - 1));
        for (size_t parity = 0; parity < 2; parity++) {
            const uint64_t found = ends & within & (parity ? odd : ~odd);
            if (!survey.line_ends[parity] && found)
                survey.after_first[parity] = text + done + __builtin_ctzll(found) + 1;
            survey.line_ends[parity] += (size_t)__builtin_popcountll(found);
        }
    }
    survey.odd_quotes = odd >> (WINDOW - 1);
    return survey;
}

size_t jb_csv_line(const char *text, const char *place) {
    const jb_csv_survey survey = jb_csv_survey_of(text, (size_t)(place - text));
    return 1 + survey.line_ends[0] + survey.line_ends[1];
}

size_t jb_csv_undouble(char *bytes, size_t length) {
    size_t kept = 0;
    bool inside = false; // between the quotes of a pair
    for (size_t i = 0; i < length; i++) {
        const char byte = bytes[i];
        bytes[kept] = byte;
        inside ^= byte == '"';
        kept += !inside;
    }
    memset(bytes + kept, '"', length - kept);
    return kept;
}
