/* Which of a kind's fields a column's name stands for.
 *
 * Names are compared by their letters and digits alone, without case. A target has up to three
 * names, one of each name_form. The map of names holds the target's position times three, plus the
 * form. */
#include "base/error.h"
#include "csv/header.h"

#include <string.h>

/* `Position.x`, `Age` and `x`. A match of the last form counts only if no other form matches. */
typedef enum name_form {
    FORM_FULL,
    FORM_TYPE,
    FORM_FIELD,
    FORM_COUNT
} name_form;

typedef struct key {
    char text[KEEL_CSV_NAME_SIZE];
} key;

static bool is_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || (c & 0x80);
}

/* Makes the key for comparing a name: the letters and digits of its first `words` words, in lower
 * case. */
static void make_key(const char *name, size_t words, key *made)
{
    size_t size = 0;
    for (bool in_word = false; *name && size < sizeof made->text - 1; name++) {
        char c = keel_csv_lower(*name);
        if (!strncmp(name, "\xC2\xA0", 2)) {
            c = ' ';
            name++;
        }
        if (is_letter(c))
            made->text[size++] = c;
        else if (in_word && --words == 0)
            break;
        in_word = is_letter(c);
    }
    made->text[size] = '\0';
}

/* False if the target has no name of this form. */
static bool key_of(const keel_csv_column *target, name_form form, key *made)
{
    if (form == FORM_TYPE ? target->type->field_count > 1
                          : form == FORM_FIELD && target->type->scalar != KEEL_SCALAR_NONE)
        return false;
    char name[KEEL_CSV_NAME_SIZE];
    keel_csv_column_name(target, form != FORM_FIELD, form != FORM_TYPE, name);
    make_key(name, SIZE_MAX, made);
    return made->text[0];
}

const char *keel_csv_target_name(const keel_csv_column *target, char name[KEEL_CSV_NAME_SIZE])
{
    keel_csv_column_name(target, true, target->type->field_count > 1, name);
    return name;
}

static keel_status add_target(keel_csv_table *table, keel_csv_column target)
{
    if (table->targets.count == KEEL_MAX_CSV_COLUMNS)
        return KEEL_FAIL(KEEL_ERROR_LIMIT, "kind '%s' has more than %d columns",
                         table->kind->type->name, KEEL_MAX_CSV_COLUMNS);
    key name;
    for (name_form form = 0; form < FORM_COUNT; form++)
        if (key_of(&target, form, &name))
            KEEL_TRY(keel_map_add(&table->names, table->allocator, keel_hash_text(name.text),
                                  (uint32_t)(table->targets.count * FORM_COUNT + form)));
    return KEEL_ARRAY_PUSH(table->allocator, &table->targets, target) ? KEEL_OK : KEEL_ERROR_MEMORY;
}

static keel_status list_fields(keel_csv_table *table)
{
    for (size_t i = 0; i < table->kind->property_count; i++) {
        const keel_type *type = table->kind->properties[i].type;
        if (table->kind->properties[i].required && !type->field_count)
            return KEEL_FAIL(KEEL_ERROR_TYPE,
                             "type '%s' cannot be read from CSV: list its fields "
                             "where it is declared",
                             type->name);
        for (size_t f = 0; f < type->field_count; f++) {
            keel_csv_column target = {type, &type->fields[f], 0, NULL, i};
            target.labels = keel_csv_find_labels(table->desc->labels, table->desc->label_count,
                                                 type, target.field);
            for (; target.element < keel_csv_width(target.field); target.element++)
                KEEL_TRY(add_target(table, target));
        }
    }
    return KEEL_OK;
}

static bool is_spelt_as(const keel_csv_column *target, name_form form, const char *text)
{
    char name[KEEL_CSV_NAME_SIZE];
    keel_csv_column_name(target, form != FORM_FIELD, form != FORM_TYPE, name);
    return strpbrk(target->field->name, "[.") && keel_csv_same_word(name, text);
}

/* The target that a cell names, or null. `other_match` gets a second match, or null. Paths such as
 * `m[1][12]` and `m[11][2]` have the same key, so a match with the exact punctuation wins. */
static const keel_csv_column *find_by_name(const keel_csv_table *table, const char *text,
                                           const keel_csv_column **other_match)
{
    /* Two matches for each rank. Names with the type rank above those without, and within each,
     * exact punctuation ranks first. */
    const keel_csv_column *found[4][2] = {{NULL}};
    key wanted;
    key name;
    make_key(text, SIZE_MAX, &wanted);
    keel_map_probe probe = keel_map_find(&table->names, keel_hash_text(wanted.text));
    for (uint32_t position; keel_map_next(&probe, &position);) {
        const keel_csv_column *target = &table->targets.items[position / FORM_COUNT];
        name_form form = position % FORM_COUNT;
        if (!key_of(target, form, &name) || strcmp(name.text, wanted.text) != 0)
            continue;
        const keel_csv_column **pair =
            found[2 * (form == FORM_FIELD) + !is_spelt_as(target, form, text)];
        pair[pair[0] && pair[0] != target] = target;
    }
    size_t rank = 0;
    while (rank < 3 && !found[rank][0])
        rank++;
    *other_match = found[rank][1];
    return found[rank][0];
}

/* Whether at most `edits` letters dropped, added, changed or swapped make one text the other. */
static bool is_near(const char *a, const char *b, int edits)
{
    while (*a && *a == *b)
        a++, b++;
    if (!*a || !*b)
        return strlen(a) + strlen(b) <= (size_t)edits;
    return edits > 0 && (is_near(a + 1, b, edits - 1) || is_near(a, b + 1, edits - 1) ||
                         is_near(a + 1, b + 1, edits - 1) ||
                         (a[0] == b[1] && a[1] == b[0] && is_near(a + 2, b + 2, edits - 1)));
}

bool keel_csv_resembles(const char *text, const keel_csv_column *target)
{
    key name;
    key part;
    for (name_form form = 0; form < FORM_COUNT; form++) {
        if (!key_of(target, form, &name))
            continue;
        size_t length = strlen(name.text);
        make_key(text, SIZE_MAX, &part);
        if (is_near(part.text, name.text, (length >= 5) + (length >= 9)))
            return true;
        for (size_t words = 1; words <= 3; words++) {
            make_key(text, words, &part);
            if (!strcmp(part.text, name.text))
                return true;
        }
    }
    return false;
}

const char *keel_csv_source_of(const keel_csv_table *table, const keel_csv_column *target)
{
    for (size_t i = 0; i < table->sourced.count; i++)
        if (table->sourced.items[i] == target)
            return table->desc->sources[i].column;
    return NULL;
}

/* The target of the source that has this column, or null. */
static const keel_csv_column *find_by_source(const keel_csv_table *table, const char *text)
{
    key wanted;
    key name;
    for (size_t i = 0; i < table->sourced.count; i++) {
        make_key(text, SIZE_MAX, &wanted);
        make_key(table->desc->sources[i].column, SIZE_MAX, &name);
        if (name.text[0] && !strcmp(name.text, wanted.text))
            return table->sourced.items[i];
    }
    return NULL;
}

keel_status keel_csv_list_targets(keel_csv_table *table)
{
    KEEL_TRY(list_fields(table));
    for (size_t i = 0; i < table->desc->source_count; i++) {
        keel_csv_source source = table->desc->sources[i];
        const keel_csv_column *other_match;
        const keel_csv_column *target = find_by_name(table, source.property, &other_match);
        if (!target || other_match)
            return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "'%s' does not name one field of kind '%s'",
                             source.property, table->kind->type->name);
        if (keel_csv_source_of(table, target) || find_by_source(table, source.column))
            return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "'%s' or its column '%s' is named twice",
                             source.property, source.column);
        if (!KEEL_ARRAY_PUSH(table->allocator, &table->sourced, target))
            return KEEL_ERROR_MEMORY;
    }
    return KEEL_OK;
}

const keel_csv_column *keel_csv_find_target(const keel_csv_table *table, const char *text,
                                            const keel_csv_column **other_match)
{
    *other_match = NULL;
    const keel_csv_column *target = find_by_source(table, text);
    if (target)
        return target;
    target = find_by_name(table, text, other_match);
    if (keel_csv_source_of(table, *other_match))
        *other_match = NULL;
    if (keel_csv_source_of(table, target)) {
        target = *other_match;
        *other_match = NULL;
    }
    return target;
}
