// The parser.
//
//   condition  = name {"," name} | comparison {"and" comparison}
//   comparison = operand (operator operand | "between" operand "and" operand | "is" ["not"] "null")
//   operand    = number | 'text' | ["l." | "r."] name [("+" | "-") number]
#include "table/condition.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "runtime/basics.h"
#include "table/binding.h"
#include "table/number.h"

typedef struct {
    const char *at, *flag;
    const jb_scope *scope;
    jb_condition *condition;
    bool fractional; // an offset of the current comparison is not a whole number
} parser;

static bool is_name_byte(char byte) {
    return isalnum((unsigned char)byte) || byte == '_' || (unsigned char)byte >= 0x80;
}

static char peek(parser *p) {
    while (isspace((unsigned char)*p->at))
        p->at++;
    return *p->at;
}

// Takes a symbol or keyword if it comes next.
static bool take(parser *p, const char *token) {
    peek(p);
    const size_t length = strlen(token);
    if (strncasecmp(p->at, token, length) != 0 ||
        (is_name_byte(token[length - 1]) && is_name_byte(p->at[length])))
        return false;
    p->at += length;
    return true;
}

static bool expected(parser *p, const char *what) {
    if (!peek(p))
        return JB_FAIL(p->scope->error, "%s: expected %s at the end", p->flag, what);
    return JB_FAIL(p->scope->error, "%s: expected %s at '%.30s'", p->flag, what, p->at);
}

static char *copy_text(parser *p, jb_text text) {
    return jb_format(p->scope->arena, p->scope->error, "%.*s", (int)text.length, text.bytes);
}

// Reads from one quote to its mate; a doubled quote stands for itself.
static bool read_quoted(parser *p, char **text) {
    const char quote = *p->at++;
    JB_TRY(*text = copy_text(p, (jb_text){p->at, strlen(p->at)}));
    char *end = *text;
    for (; *p->at != quote || *++p->at == quote; *end++ = *p->at++)
        if (!*p->at)
            return expected(p, "a closing quote");
    *end = '\0';
    return true;
}

// In a list, a bare name runs to the next comma; in a comparison, as far as a word does.
static bool read_name(parser *p, bool in_list, char **name) {
    if (peek(p) == '"' || peek(p) == '`')
        return read_quoted(p, name);
    size_t length = 0;
    while (in_list ? p->at[length] && p->at[length] != ',' : is_name_byte(p->at[length]))
        length++;
    if (!length)
        return expected(p, in_list ? "a column name" : "a column or a constant");
    *name = copy_text(p, jb_trim((jb_text){p->at, length}));
    p->at += length;
    return *name;
}

static bool read_number(parser *p, const char **spelling, jb_kind *kind, int64_t *integer,
                        double *real) {
    const char *const sign = take(p, "-") ? "-" : (take(p, "+"), "");
    peek(p);
    size_t length = 0;
    while (is_name_byte(p->at[length]) || p->at[length] == '.' ||
           (length && tolower((unsigned char)p->at[length - 1]) == 'e' &&
            (p->at[length] == '-' || p->at[length] == '+')))
        length++;
    JB_TRY(*spelling =
               jb_format(p->scope->arena, p->scope->error, "%s%.*s", sign, (int)length, p->at));
    *kind = jb_read_number((jb_text){*spelling, strlen(*spelling)}, integer, real);
    if (*kind == JB_TEXT)
        return expected(p, "a number of at most 64 bits");
    p->at += length;
    return true;
}

static bool read_constant(parser *p, jb_operand *operand) {
    struct {
        jb_column column;
        int64_t integer;
        double real;
    } *const constant = jb_allocate_zeroed(p->scope->arena, sizeof *constant, p->scope->error);
    JB_TRY(constant);
    jb_column *const column = &constant->column;
    if (peek(p) == '\'') {
        char *text;
        JB_TRY(read_quoted(p, &text));
        *column = (jb_column){.kind = JB_TEXT, .heap = text};
        JB_TRY(column->name = jb_format(p->scope->arena, p->scope->error, "'%s'", text));
        constant->integer = jb_text_reference(0, strlen(text));
    } else {
        JB_TRY(read_number(p, &column->name, &column->kind, &constant->integer, &constant->real));
        if ((*p->at == '-' || *p->at == '/') && isdigit((unsigned char)p->at[1]))
            return JB_FAIL(p->scope->error, "%s: a date goes in single quotes, as in '2024-01-31'",
                           p->flag);
    }
    column->values = column->kind == JB_REAL ? (void *)&constant->real : &constant->integer;
    *operand = (jb_operand){.side = JB_CONSTANT, .named = column, .column = column};
    return true;
}

static bool read_operand(parser *p, jb_operand *operand) {
    if (peek(p) && strchr("'+-.0123456789", peek(p)))
        return read_constant(p, operand);
    if (take(p, "null"))
        return JB_FAIL(p->scope->error, "%s: nothing compares with NULL; write `is null`", p->flag);
    const jb_side side = take(p, "l.") ? JB_LEFT : take(p, "r.") ? JB_RIGHT : JB_CONSTANT;
    char *name = NULL;
    JB_TRY(read_name(p, false, &name));
    if (peek(p) == '.')
        return JB_FAIL(p->scope->error, "%s: the tables are called l and r, not %s", p->flag, name);
    JB_TRY(jb_bind_column(operand, side, name, p->scope));
    if (peek(p) != '+' && peek(p) != '-')
        return true;
    const char *spelling = "";
    jb_kind kind = JB_TEXT;
    JB_TRY(read_number(p, &spelling, &kind, &operand->offset, &operand->real_offset));
    p->fractional |= kind == JB_REAL;
    return isfinite(operand->real_offset) ||
           JB_FAIL(p->scope->error, "%s: %s cannot be added to a column", p->flag, spelling);
}

static bool read_right_operand(parser *p, jb_operand first, jb_operator op) {
    const bool first_fractional = p->fractional;
    jb_operand second;
    JB_TRY(read_operand(p, &second));
    JB_TRY(jb_bind_term(p->condition, (jb_term){.op = op, .operands = {first, second}},
                        p->fractional, p->scope));
    p->fractional = first_fractional;
    return true;
}

static bool read_comparison(parser *p) {
    static const struct {
        const char *symbol;
        jb_operator op;
    } operators[] = {{"<=>", JB_NULL_SAFE_EQUAL},
                     {"<=", JB_LESS_EQUAL},
                     {"<>", JB_NOT_EQUAL},
                     {"!=", JB_NOT_EQUAL},
                     {">=", JB_GREATER_EQUAL},
                     {"==", JB_EQUAL},
                     {"=", JB_EQUAL},
                     {"<", JB_LESS},
                     {">", JB_GREATER}};
    jb_operand first;
    p->fractional = false;
    JB_TRY(read_operand(p, &first));
    for (size_t i = 0; i < JB_COUNT(operators); i++)
        if (take(p, operators[i].symbol))
            return read_right_operand(p, first, operators[i].op);
    if (take(p, "between"))
        return read_right_operand(p, first, JB_GREATER_EQUAL) &&
               (take(p, "and") || expected(p, "'and'")) &&
               read_right_operand(p, first, JB_LESS_EQUAL);
    if (!take(p, "is"))
        return expected(p, "one of = <=> <> < <= > >= between is");
    const jb_operator op = take(p, "not") ? JB_IS_NOT_NULL : JB_IS_NULL;
    return (take(p, "null") || expected(p, "'null'")) &&
           jb_bind_term(p->condition, (jb_term){.op = op, .operands = {first, first}}, false,
                        p->scope);
}

static bool read_shared_name(parser *p) {
    jb_term term = {.op = JB_EQUAL};
    char *name;
    return read_name(p, true, &name) &&
           jb_bind_column(&term.operands[JB_LEFT], JB_LEFT, name, p->scope) &&
           jb_bind_column(&term.operands[JB_RIGHT], JB_RIGHT, name, p->scope) &&
           jb_bind_term(p->condition, term, false, p->scope);
}

bool jb_is_name_list(const char *text) {
    for (parser p = {.at = text}; peek(&p);) {
        const char first = *p.at;
        if (strchr("=<>", first) || take(&p, "between") ||
            (take(&p, "is") && (take(&p, "not") || take(&p, "null"))))
            return false;
        const char *const quote_end = strchr("\"`", first) ? strchr(p.at + 1, first) : NULL;
        if (quote_end)
            p.at = quote_end + 1;
        else if (is_name_byte(*p.at))
            while (is_name_byte(*p.at))
                p.at++;
        else if (*p.at && !strchr("=<>", *p.at))
            p.at++;
    }
    return true;
}

bool jb_parse_condition(jb_condition *condition, const char *text, const char *flag,
                        const jb_scope *scope) {
    parser p = {.at = text, .flag = flag, .scope = scope, .condition = condition};
    if (strlen(text) > JB_MAX_CONDITION_BYTES)
        return JB_FAIL(scope->error, "%s may be at most %d bytes long", flag,
                       JB_MAX_CONDITION_BYTES);
    const bool list = jb_is_name_list(text);
    do
        JB_TRY(list ? read_shared_name(&p) : read_comparison(&p));
    while (take(&p, list ? "," : "and"));
    return !peek(&p) || expected(&p, list ? "a comma" : "'and'");
}
