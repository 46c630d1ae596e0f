/* Checking, keeping and searching the labels of enums. */
#include "types/labels.h"

#include "base/array.h"
#include "base/check.h"
#include "base/error.h"
#include "base/map.h"
#include "platform/locks.h"
#include "types/scalar.h"

#include <string.h>

static KEEL_ARRAY(const keel_schema *) sets;
static keel_map by_contents;

const char *keel_labels_name(const keel_schema *labels, uint64_t value)
{
    for (size_t i = 0; labels && i < labels->label_count; i++)
        if ((uint64_t)labels->labels[i].value == value)
            return labels->labels[i].name;
    return NULL;
}

const keel_enum_label *keel_labels_find(const keel_schema *labels, const char *text, size_t length)
{
    for (size_t i = 0; i < labels->label_count; i++)
        if (strlen(labels->labels[i].name) == length &&
            memcmp(labels->labels[i].name, text, length) == 0)
            return &labels->labels[i];
    return NULL;
}

static bool is_whole_number(const char *text)
{
    text += *text == '-' || *text == '+';
    return *text && !text[strspn(text, "0123456789")];
}

/* A label of a uint64_t above INT64_MAX arrives as a negative value. */
static bool fits(keel_scalar scalar, int64_t value)
{
    return scalar == KEEL_SCALAR_U64 ||
           keel_scalar_holds(scalar, value < 0 ? 0 - (uint64_t)value : (uint64_t)value, value < 0);
}

static keel_status refuse_label(const char *label, const char *type, const keel_member *field,
                                const char *fault)
{
    return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "label '%s' of %s.%s %s", label, type, field->name,
                     fault);
}

static keel_status check(const keel_schema *given, const char *type, const keel_member *field,
                         uint64_t *hash)
{
    if (!keel_scalar_is_integer(field->scalar))
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "%s.%s has labels, but is not an integer", type,
                         field->name);
    if (given->label_count > KEEL_MAX_ENUM_LABELS)
        return KEEL_FAIL(KEEL_ERROR_LIMIT, "%s.%s has more than %d labels", type, field->name,
                         KEEL_MAX_ENUM_LABELS);
    for (size_t i = 0; i < given->label_count; i++) {
        const keel_enum_label *label = &given->labels[i];
        KEEL_TRY(keel_name_check(label->name, "label"));
        if (is_whole_number(label->name))
            return refuse_label(label->name, type, field, "is a whole number: use a name instead");
        if (!fits(field->scalar, label->value))
            return refuse_label(label->name, type, field, "does not fit the field");
        *hash = keel_hash_bytes(label->name, strlen(label->name), *hash + (uint64_t)label->value);
    }
    return KEEL_OK;
}

static bool are_same(const keel_schema *a, const keel_schema *b)
{
    if (a->label_count != b->label_count)
        return false;
    for (size_t i = 0; i < a->label_count; i++)
        if (a->labels[i].value != b->labels[i].value ||
            strcmp(a->labels[i].name, b->labels[i].name) != 0)
            return false;
    return true;
}

/* One block, with the names after the labels. */
typedef struct label_set {
    keel_schema schema;
    keel_enum_label labels[];
} label_set;

static const keel_schema *copy_set(const keel_schema *given)
{
    size_t size = sizeof(label_set) + given->label_count * sizeof(keel_enum_label);
    for (size_t i = 0; i < given->label_count; i++)
        size += strlen(given->labels[i].name) + 1;
    label_set *set = keel_allocate(&keel_default_allocator, size, 1, _Alignof(label_set));
    if (!set)
        return NULL;
    set->schema = (keel_schema){.struct_size = sizeof(keel_schema),
                                .labels = set->labels,
                                .label_count = given->label_count};
    char *text = (char *)(set->labels + given->label_count);
    for (size_t i = 0; i < given->label_count; i++) {
        size_t length = strlen(given->labels[i].name) + 1;
        set->labels[i].name = memcpy(text, given->labels[i].name, length);
        set->labels[i].value = given->labels[i].value;
        text += length;
    }
    return &set->schema;
}

static keel_status find_or_add(const keel_schema *given, uint64_t hash, const char *type,
                               const keel_member *field, const keel_schema **labels)
{
    keel_map_probe probe = keel_map_find(&by_contents, hash);
    for (uint32_t i; keel_map_next(&probe, &i);) {
        *labels = sets.items[i];
        if (are_same(*labels, given))
            return KEEL_OK;
    }
    for (size_t i = 0; i < given->label_count; i++)
        for (size_t other = 0; other < i; other++)
            if (strcmp(given->labels[i].name, given->labels[other].name) == 0)
                return refuse_label(given->labels[i].name, type, field, "is listed twice");
    KEEL_TRY(keel_map_reserve(&by_contents, &keel_default_allocator, sets.count + 1));
    if (!KEEL_ARRAY_RESERVE(&keel_default_allocator, &sets, sets.count + 1))
        return KEEL_ERROR_MEMORY;
    *labels = copy_set(given);
    if (!*labels)
        return KEEL_ERROR_MEMORY;
    keel_map_add(&by_contents, &keel_default_allocator, hash, (uint32_t)sets.count);
    sets.items[sets.count++] = *labels;
    return KEEL_OK;
}

keel_status keel_labels_register(const keel_schema *given, const char *type,
                                 const keel_member *field, const keel_schema **labels)
{
    uint64_t hash = 0;
    KEEL_TRY(check(given, type, field, &hash));
    keel_lock(KEEL_LOCK_TYPES);
    keel_status status = find_or_add(given, hash, type, field, labels);
    keel_unlock(KEEL_LOCK_TYPES);
    return status;
}
