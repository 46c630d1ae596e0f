/* Finding the first difference between two worlds. */
#include "relation/link_table.h"
#include "relation/names.h"
#include "snapshot/hash.h"
#include "snapshot/sections.h"
#include "types/fields.h"
#include "types/labels.h"
#include "types/scalar.h"
#include "world/mention.h"

#include <inttypes.h>
#include <keel/snapshot.h>
#include <stdio.h>

enum {
    PIECE_SIZE = 2 * (sizeof(keel_mention) + 32)
};

typedef struct piece {
    char text[PIECE_SIZE];
} piece;

static piece entity_text(const keel_state *state, keel_entity entity)
{
    piece out = {"null"};
    if (entity.bits)
        snprintf(out.text, sizeof out.text, "%s (generation %u)",
                 keel_state_mention(state, NULL, entity).text, keel_entity_generation(entity));
    return out;
}

/* The words that follow a type's name in a message: its entity, both ends for a link, or nothing
 * for a unique. */
static piece owner_text(const keel_state *state, keel_entity entity, keel_entity target)
{
    piece out = {""};
    if (target.bits)
        snprintf(out.text, sizeof out.text, " from %.*s to %.*s", PIECE_SIZE / 2 - 6,
                 entity_text(state, entity).text, PIECE_SIZE / 2 - 6,
                 entity_text(state, target).text);
    else if (entity.bits)
        snprintf(out.text, sizeof out.text, " of %.*s", PIECE_SIZE / 2,
                 entity_text(state, entity).text);
    return out;
}

/* Floats get their bits too, as -0 and 0, or two NaNs, differ only there. */
static piece element_text(const keel_state *state, const keel_type *type, const keel_field *field,
                          const unsigned char *value, size_t element)
{
    const unsigned char *at = value + field->offset + element * KEEL_SCALAR_SIZE(field->scalar);
    uint64_t bits = keel_scalar_load(field->scalar, at);
    piece out;
    if (field->scalar == KEEL_SCALAR_ENTITY)
        return entity_text(state, (keel_entity){bits});
    if (field->scalar == KEEL_SCALAR_F32) {
        float number;
        memcpy(&number, at, sizeof number);
        snprintf(out.text, sizeof out.text, "%.9g (0x%08" PRIx64 ")", (double)number, bits);
    } else if (field->scalar == KEEL_SCALAR_F64) {
        double number;
        memcpy(&number, at, sizeof number);
        snprintf(out.text, sizeof out.text, "%.17g (0x%016" PRIx64 ")", number, bits);
    } else {
        bool negative = keel_scalar_is_signed(field->scalar) && bits >> 63;
        const char *label = keel_labels_name(keel_field_labels(type, field), bits);
        snprintf(out.text, sizeof out.text, "%.100s%s%s%" PRIu64 "%s", label ? label : "",
                 label ? " (" : "", negative ? "-" : "", negative ? 0 - bits : bits,
                 label ? ")" : "");
    }
    return out;
}

/* Sets the field and the element of `found` if there is one that differs. */
static bool compare_fields(const keel_type *type, const unsigned char *a, const unsigned char *b,
                           keel_difference *found)
{
    for (size_t i = 0; i < type->field_count; i++) {
        const keel_field *field = &type->fields[i];
        for (size_t element = 0; element < field->count; element++) {
            uint64_t bits = keel_field_bits(field, a, element);
            if (bits != keel_field_bits(field, b, element)) {
                found->field = field;
                found->element = element;
                return true;
            }
            if (field->scalar == KEEL_SCALAR_CHAR && !bits)
                break;
        }
    }
    return false;
}

static keel_status compare_values(keel_storage *const pair[2], const unsigned char *a,
                                  const unsigned char *b, bool *differ)
{
    const keel_type *type = pair[0]->type;
    if (!KEEL_HAS_HOOK(&pair[0]->hooks, save) && !KEEL_HAS_HOOK(&pair[1]->hooks, save)) {
        *differ = !keel_fields_equal(type, a, b);
        return KEEL_OK;
    }
    uint64_t hashes[2];
    KEEL_TRY(keel_hash_value(type, &pair[0]->hooks, a, &hashes[0]));
    KEEL_TRY(keel_hash_value(type, &pair[1]->hooks, b, &hashes[1]));
    *differ = hashes[0] != hashes[1];
    return KEEL_OK;
}

/* Whether a difference in this component would come before the one found so far. */
static bool comes_first(const keel_difference *found, keel_entity entity, const keel_type *type)
{
    uint32_t index = keel_entity_index(entity);
    if (found->kind == KEEL_DIFFERENCE_NONE || index < keel_entity_index(found->entity))
        return true;
    return index == keel_entity_index(found->entity) && found->type &&
           strcmp(type->name, found->type->name) < 0;
}

/* Sets the difference's text, which is truncated if long names do not fit. */
KEEL_PRINTF_(2, 3) static void set_text(keel_difference *found, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(found->text, sizeof found->text, format, arguments);
    va_end(arguments);
}

static void note_component(keel_state *const states[2], keel_difference *found, keel_entity entity,
                           keel_entity target, const keel_type *type, int side)
{
    *found = (keel_difference){.kind = KEEL_DIFFERENCE_COMPONENT, .entity = entity, .type = type};
    set_text(found, "%s%s is only in the %s world", type->name,
             owner_text(states[side], entity, target).text, side ? "second" : "first");
}

static void note_value(keel_state *const states[2], keel_difference *found, keel_entity entity,
                       keel_entity target, const keel_type *type, const unsigned char *a,
                       const unsigned char *b)
{
    *found = (keel_difference){.kind = KEEL_DIFFERENCE_VALUE, .entity = entity, .type = type};
    piece owner = owner_text(states[0], entity, target);
    if (!compare_fields(type, a, b, found)) {
        set_text(found, "%s%s differs", type->name, owner.text);
        return;
    }
    if (keel_type_is_named(type)) {
        set_text(found, "%s is named '%s' in the first world and '%s' in the second",
                 entity_text(states[0], entity).text, (const char *)a, (const char *)b);
        return;
    }
    char index[24] = "";
    if (found->field->count > 1)
        snprintf(index, sizeof index, "[%zu]", found->element);
    set_text(found, "%s.%s%s%s is %s in the first world and %s in the second", type->name,
             found->field->name, index, owner.text,
             element_text(states[0], type, found->field, a, found->element).text,
             element_text(states[1], type, found->field, b, found->element).text);
}

/* Among the links from `source` that differ, notes the one whose target has the lowest index. */
static void compare_links(keel_state *const states[2], keel_storage *const pair[2],
                          keel_entity source, const keel_type *type, keel_difference *found)
{
    keel_entity first = KEEL_NO_ENTITY;
    const unsigned char *values[2] = {NULL, NULL};
    for (int side = 0; side < 2; side++) {
        keel_links links = pair[side] ? keel_links_from(pair[side], source) : (keel_links){0};
        for (size_t i = 0; i < links.count; i++) {
            keel_entity target = links.entities[i];
            if (first.bits && keel_entity_index(first) <= keel_entity_index(target))
                continue;
            const unsigned char *own = (const unsigned char *)links.values + i * type->size;
            const unsigned char *other =
                pair[!side] ? keel_link_find(pair[!side], source, target) : NULL;
            if (other && keel_fields_equal(type, own, other))
                continue;
            first = target;
            values[side] = own;
            values[!side] = other;
        }
    }
    if (values[0] && values[1])
        note_value(states, found, source, first, type, values[0], values[1]);
    else if (first.bits)
        note_component(states, found, source, first, type, values[1] != NULL);
}

/* Looks up each row of one side in the other, which may be null. Values are compared once, from the
 * first side. */
static keel_status compare_rows(keel_state *const states[2], keel_storage *const pair[2], int side,
                                keel_difference *found)
{
    const keel_storage *storage = pair[side];
    const keel_storage *other = pair[!side];
    for (size_t row = 0; row < storage->count; row++) {
        keel_entity entity = storage->entities[row];
        if (!comes_first(found, entity, storage->type))
            continue;
        uint32_t other_row = other ? keel_storage_row(other, entity) : KEEL_NO_ROW;
        if (storage->type->role == KEEL_ROLE_LINK) {
            compare_links(states, pair, entity, storage->type, found);
        } else if (other_row == KEEL_NO_ROW) {
            note_component(states, found, entity, KEEL_NO_ENTITY, storage->type, side);
        } else if (side == 0) {
            const unsigned char *a = keel_storage_value(storage, row);
            const unsigned char *b = keel_storage_value(other, other_row);
            bool differ;
            KEEL_TRY(compare_values(pair, a, b, &differ));
            if (differ)
                note_value(states, found, entity, KEEL_NO_ENTITY, storage->type, a, b);
        }
    }
    return KEEL_OK;
}

static uint32_t live_generation(const keel_entities *table, size_t index)
{
    uint32_t generation = index < table->slots.count ? table->slots.items[index].generation : 0;
    return generation & 1 ? generation : 0;
}

static void compare_entities(keel_state *const states[2], keel_difference *found)
{
    const keel_entities *a = &states[0]->entities, *b = &states[1]->entities;
    for (size_t index = 1; index < a->slots.count || index < b->slots.count; index++) {
        uint32_t first = live_generation(a, index);
        uint32_t second = live_generation(b, index);
        if (first == second)
            continue;
        found->kind = KEEL_DIFFERENCE_ENTITY;
        found->entity = keel_entity_make((uint32_t)index, first ? first : second);
        set_text(found, "%s is alive only in the %s world",
                 entity_text(states[!first], found->entity).text, first ? "first" : "second");
        return;
    }
}

static keel_status compare_worlds(keel_state *const states[2], keel_difference *found)
{
    compare_entities(states, found);
    for (int side = 0; side < 2; side++) {
        const keel_storages *storages = keel_state_ordered(states[side]);
        for (size_t i = 0; i < storages->count; i++) {
            const keel_storage *storage = storages->items[i];
            keel_storage *pair[2] = {keel_state_find(states[0], storage->type),
                                     keel_state_find(states[1], storage->type)};
            if (!pair[side] || !storage->count || keel_storage_is_local(storage))
                continue;
            KEEL_TRY(keel_storage_require_whole(states[side], storage, "compared"));
            KEEL_TRY(compare_rows(states, pair, side, found));
        }
        KEEL_TRY(keel_sections_require_readable(states[side], "compared"));
    }
    for (const keel_section *const *section = keel_sections; *section && !found->kind; section++) {
        if ((*section)->hash && (*section)->hash(states[0]) != (*section)->hash(states[1])) {
            found->kind = KEEL_DIFFERENCE_OTHER;
            set_text(found, "the worlds differ in their %s", (*section)->name);
        }
    }
    return KEEL_OK;
}

keel_status keel_world_diff(keel_ctx *first, keel_ctx *second, keel_difference *difference)
{
    KEEL_TRY(keel_ctx_check_exclusive(first, "compare worlds"));
    KEEL_TRY_IN(first, keel_ctx_check_exclusive(second, "compare worlds"));
    if (!difference)
        return KEEL_REFUSE(first, KEEL_ERROR_ARGUMENT, "the place for the difference is null");
    keel_difference found = {.text = "the worlds are the same"};
    keel_access_mode first_mode = keel_ctx_suspend(first);
    keel_access_mode second_mode = keel_ctx_suspend(second);
    keel_status status = compare_worlds((keel_state *[]){first->state, second->state}, &found);
    second->mode = second_mode;
    first->mode = first_mode;
    KEEL_TRY_IN(first, status);
    *difference = found;
    return KEEL_OK;
}
