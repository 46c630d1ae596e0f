/* Reads the text of a search. */
#include "addons/inspect/search_terms.h"

#include "addons/inspect/fields.h"
#include "addons/inspect/values.h"

#include <stdlib.h>
#include <string.h>

#define SPACES " \t\r\n"
#define SIGNS "=!<>"

typedef struct parser {
    keel_inspect_call *call;
    const keel_inspect_types *types;
    const char *at;
    char *room; /* For the next word. */
} parser;

static int lower_case(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

bool keel_inspect_starts_with(const char *text, const char *part)
{
    while (*part && lower_case(*text) == lower_case(*part))
        text++, part++;
    return !*part;
}

/* A word ends at one of the characters in `ends`, except inside quotes. A quote may stay open at
 * the end of the text. */
static char *read_word(parser *from, const char *ends)
{
    char *word = from->room;
    for (bool quoted = false; *from->at && (quoted || !strchr(ends, *from->at)); from->at++) {
        if (*from->at == '"') {
            quoted = !quoted;
            continue;
        }
        from->at += quoted && from->at[0] == '\\' && from->at[1];
        *from->room++ = *from->at;
    }
    *from->room++ = '\0';
    from->at += strspn(from->at, SPACES);
    return word;
}

/* Returns the orders that the next operator accepts, or 0 if no operator is next. */
static unsigned read_operator(parser *from)
{
    static const struct {
        const char *text;
        unsigned orders;
    } operators[] = {{"==", KEEL_INSPECT_EQUAL},
                     {"!=", KEEL_INSPECT_LESS | KEEL_INSPECT_GREATER | KEEL_INSPECT_UNORDERED},
                     {"<=", KEEL_INSPECT_LESS | KEEL_INSPECT_EQUAL},
                     {">=", KEEL_INSPECT_GREATER | KEEL_INSPECT_EQUAL},
                     {"=", KEEL_INSPECT_EQUAL},
                     {"<", KEEL_INSPECT_LESS},
                     {">", KEEL_INSPECT_GREATER}};
    for (size_t i = 0; i < sizeof operators / sizeof *operators; i++)
        if (keel_inspect_starts_with(from->at, operators[i].text)) {
            from->at += strlen(operators[i].text);
            from->at += strspn(from->at, SPACES);
            return operators[i].orders;
        }
    return 0;
}

/* The longest name of a type that the word starts with, before a path or its end. Of two that
 * differ only in case, the exact one. */
static const keel_type *find_type(const parser *from, const char *word, const char **path)
{
    const keel_type *best = NULL;
    size_t longest = 0;
    for (size_t i = 0; i < from->types->count; i++) {
        const char *name = from->types->items[i]->name;
        size_t length = strlen(name);
        if (keel_inspect_starts_with(word, name) && strchr(".[", word[length]) &&
            (length > longest || (length == longest && strncmp(word, name, length) == 0))) {
            best = from->types->items[i];
            longest = length;
        }
    }
    *path = word + longest + (word[longest] == '.');
    return best;
}

static keel_status read_comparison(parser *from, char *word, keel_inspect_term *term)
{
    const char *path;
    term->kind = KEEL_INSPECT_TERM_COMPARISON;
    term->type = find_type(from, word, &path);
    if (!term->type) {
        word[strcspn(word, ".[")] = '\0';
        return keel_inspect_refuse_type(from->call, word);
    }
    keel_path *field = &term->field;
    KEEL_INSPECT_TRY(keel_path_find(term->type, path, field));
    while (field->kind != KEEL_PATH_DATUM && field->count == 1) {
        keel_path outer = *field;
        KEEL_INSPECT_TRY(keel_path_child(&outer, 0, field));
    }
    if (field->kind != KEEL_PATH_DATUM)
        return KEEL_INSPECT_FAIL(KEEL_ERROR_TYPE,
                                 "%s is not one value: name a field, as in Type.field", word);
    if (!*from->at)
        return KEEL_INSPECT_FAIL(KEEL_ERROR_ARGUMENT, "%s needs a value to be compared with", word);
    return keel_inspect_parse_value(from->call->world, field, read_word(from, SPACES),
                                    &term->value);
}

static keel_status read_term(parser *from, keel_inspect_term *term)
{
    bool quoted = *from->at == '"';
    if (strchr(SIGNS, *from->at))
        return KEEL_INSPECT_FAIL(
            KEEL_ERROR_ARGUMENT,
            "'%c' belongs in a comparison such as Type.field != 1, or in quotes", *from->at);
    char *word = read_word(from, SPACES SIGNS);
    *term = (keel_inspect_term){.word = word, .orders = read_operator(from)};
    if (term->orders)
        return read_comparison(from, word, term);
    if (!quoted && keel_inspect_parse_index(word, &term->index)) {
        term->kind = KEEL_INSPECT_TERM_INDEX;
        return KEEL_OK;
    }
    const char *path;
    const keel_type *type = find_type(from, word, &path);
    term->type = *path ? NULL : type;
    return KEEL_OK;
}

keel_status keel_inspect_parse_search(keel_inspect_call *call, const char *text,
                                      keel_inspect_terms *terms)
{
    if (strlen(text) > KEEL_INSPECT_SEARCH_LENGTH)
        return KEEL_INSPECT_FAIL(KEEL_ERROR_LIMIT, "a search has at most %d bytes",
                                 KEEL_INSPECT_SEARCH_LENGTH);
    keel_inspect_types *types = keel_inspect_list_types(call->world);
    if (!types)
        return KEEL_ERROR_MEMORY;
    parser from = {call, types, text + strspn(text, SPACES), terms->words};
    keel_status status = KEEL_OK;
    for (terms->count = 0; *from.at && status == KEEL_OK;)
        status = terms->count < KEEL_INSPECT_MOST_TERMS
                     ? read_term(&from, &terms->items[terms->count++])
                     : KEEL_INSPECT_FAIL(KEEL_ERROR_LIMIT, "a search has at most %d terms",
                                         KEEL_INSPECT_MOST_TERMS);
    free(types);
    return status;
}
