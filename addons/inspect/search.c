/* The call `search`: looks through entities in the order of their indices, from a cursor. */
#include "addons/inspect/fields.h"
#include "addons/inspect/search_terms.h"
#include "addons/inspect/tree.h"
#include "addons/inspect/values.h"

#include <keel/entity.h>
#include <keel/name.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    TESTS_A_PIECE = 4096,
    MOST_PIECES = 32 /* Then the page shows what there is, and other calls get their turn. */
};

typedef struct search {
    keel_inspect_terms terms;
    keel_entity visited;
    uint64_t limit;
} search;

#define ORDER(a, b) \
    ((a) < (b) ? KEEL_INSPECT_LESS : (a) > (b) ? KEEL_INSPECT_GREATER : KEEL_INSPECT_EQUAL)

static bool is_negative(keel_datum integer)
{
    return integer.kind == KEEL_DATUM_INT && integer.integer < 0;
}

static keel_inspect_order compare(keel_datum value, keel_datum other)
{
    if (value.kind == KEEL_DATUM_TEXT) {
        int sign = memcmp(value.text, other.text,
                          value.length < other.length ? value.length : other.length);
        return sign ? ORDER(sign, 0) : ORDER(value.length, other.length);
    }
    if (value.kind == KEEL_DATUM_ENTITY)
        return ORDER(value.entity.bits, other.entity.bits);
    if (value.kind == KEEL_DATUM_BOOL || other.kind == KEEL_DATUM_REAL) {
        double first = keel_inspect_to_double(value), second = keel_inspect_to_double(other);
        return !isnan(first) != !isnan(second) ? KEEL_INSPECT_UNORDERED : ORDER(first, second);
    }
    if (is_negative(value) != is_negative(other))
        return is_negative(value) ? KEEL_INSPECT_LESS : KEEL_INSPECT_GREATER;
    return ORDER(value.unsigned_integer, other.unsigned_integer);
}

static bool contains(const char *name, const char *word)
{
    for (; name && *name; name++)
        if (keel_inspect_starts_with(name, word))
            return true;
    return !*word;
}

static bool meets(keel_world *world, keel_entity entity, const keel_inspect_term *term,
                  bool has_values)
{
    if (term->kind == KEEL_INSPECT_TERM_INDEX)
        return keel_inspect_index(entity) == term->index;
    keel_inspect_derived room;
    const void *value = has_values ? keel_inspect_value_of(world, entity, term->type, &room) : NULL;
    if (term->kind == KEEL_INSPECT_TERM_WORD)
        return value || contains(keel_entity_name(world, entity), term->word);
    keel_datum datum;
    return value && keel_path_read(&term->field, value, &datum) == KEEL_OK &&
           (compare(datum, term->value) & term->orders);
}

/* Returns whether it came to the end. */
static bool scan(keel_inspect_call *call, search *self, json_t *rows)
{
    const keel_inspect_terms *terms = &self->terms;
    bool has_values[KEEL_INSPECT_MOST_TERMS];
    uint32_t last = UINT32_MAX;
    for (size_t i = 0; i < terms->count; i++) {
        const keel_inspect_term *term = &terms->items[i];
        has_values[i] = term->type && keel_inspect_has_values(call->world, term->type);
        if (term->kind == KEEL_INSPECT_TERM_INDEX) {
            last = term->index;
            if (self->visited.bits + 1 < last)
                self->visited.bits = last - 1;
        }
    }
    for (size_t tests = 0; tests < TESTS_A_PIECE;) {
        keel_entity entity = keel_entity_next(call->world, self->visited);
        if (!entity.bits || keel_inspect_index(entity) > last)
            return true;
        size_t met = 0;
        while (met < terms->count &&
               meets(call->world, entity, &terms->items[met], has_values[met]))
            met++;
        tests += met + 1;
        if (met == terms->count && json_array_size(rows) == self->limit)
            break;
        if (met == terms->count)
            keel_inspect_append(call, rows, keel_inspect_row(call, entity));
        self->visited.bits = keel_inspect_index(entity);
    }
    return false;
}

static keel_status begin(keel_inspect_call *call)
{
    search *self = call->work = calloc(1, sizeof *self);
    if (!self)
        return KEEL_INSPECT_NO_MEMORY;
    const char *text;
    uint64_t from = 0, limit = KEEL_INSPECT_MOST_ROWS;
    KEEL_INSPECT_TRY(keel_inspect_get_text(call->request, "text", &text));
    KEEL_INSPECT_TRY(keel_inspect_get_count(call->request, "from", &from));
    KEEL_INSPECT_TRY(keel_inspect_get_count(call->request, "limit", &limit));
    self->visited.bits = from < UINT32_MAX ? from : UINT32_MAX;
    self->limit = limit < KEEL_INSPECT_MOST_ROWS ? limit : KEEL_INSPECT_MOST_ROWS;
    keel_inspect_put(call, call->reply, "rows", json_array());
    return keel_inspect_parse_search(call, text, &self->terms);
}

keel_status keel_inspect_answer_search(keel_inspect_call *call)
{
    if (!call->piece)
        KEEL_INSPECT_TRY(begin(call));
    search *self = call->work;
    json_t *reply = call->reply, *rows = json_object_get(reply, "rows");
    bool ended = scan(call, self, rows);
    call->unfinished =
        !ended && json_array_size(rows) < self->limit && call->piece + 1 < MOST_PIECES;
    if (call->unfinished)
        return KEEL_OK;
    /* The cursor is an index, which dead entities can put past the count of the live. */
    uint64_t cursor = self->visited.bits, total = keel_entity_count(call->world);
    total = ended || cursor < total ? total : cursor + 1;
    keel_inspect_put(call, reply, "next", ended ? json_null() : keel_inspect_count(cursor));
    keel_inspect_put(call, reply, "scanned", keel_inspect_count(ended ? total : cursor));
    keel_inspect_put(call, reply, "total", keel_inspect_count(total));
    return KEEL_OK;
}
