/* Checking a user's renames and converters, and finding what a saved name has become. */
#include "serial/upgrade.h"

#include "base/check.h"
#include "base/error.h"
#include "types/registry.h"

#define ANY_ELEMENT "[]"

static bool is_at_any_element(const char *pattern)
{
    return pattern[0] == '[' && pattern[1] == ']';
}

/* What follows `pattern` in a field's name, or null unless the field is that member or under it. */
static const char *match(const char *pattern, const char *name)
{
    for (; *pattern; pattern++, name++) {
        if (*pattern != *name)
            return NULL;
        if (is_at_any_element(pattern))
            name += strspn(name + 1, "0123456789");
    }
    return !*name || *name == '.' || *name == '[' ? name : NULL;
}

static size_t count_any_elements(const char *pattern)
{
    size_t count = 0;
    for (; *pattern; pattern++)
        count += is_at_any_element(pattern);
    return count;
}

static keel_status check_rename(const keel_rename *rename)
{
    const keel_type_record *record = keel_type_record_of(rename->type);
    if (!record)
        return keel_error_status();
    const keel_type *type = &record->type;
    KEEL_TRY(keel_name_check(rename->was, rename->member ? "renamed member" : "renamed type"));
    if (!rename->member)
        return KEEL_OK;
    size_t field = 0;
    while (field < type->field_count && !match(rename->member, type->fields[field].name))
        field++;
    if (field == type->field_count)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT,
                         "%s has no member '%.*s' for '%s' to become: give the present name first",
                         type->name, KEEL_MAX_NAME, rename->member, rename->was);
    if (count_any_elements(rename->member) != count_any_elements(rename->was))
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT,
                         "'%s' and '%s' of %s must have " ANY_ELEMENT " as often as each other",
                         rename->member, rename->was, type->name);
    return KEEL_OK;
}

static bool contradict(const keel_rename *a, const keel_rename *b)
{
    if (!a->member != !b->member || strcmp(a->was, b->was) != 0)
        return false;
    bool same_type = strcmp(a->type->name, b->type->name) == 0;
    return a->member ? same_type && strcmp(a->member, b->member) != 0 : !same_type;
}

static keel_status check_renames(const keel_upgrade_desc *rules)
{
    for (size_t i = 0; i < rules->rename_count; i++) {
        KEEL_TRY(check_rename(&rules->renames[i]));
        for (size_t k = 0; k < i; k++)
            if (contradict(&rules->renames[i], &rules->renames[k]))
                return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "'%s' is renamed in two ways",
                                 rules->renames[i].was);
    }
    return KEEL_OK;
}

static keel_status check_converters(const keel_upgrade *upgrade)
{
    for (size_t i = 0; i < upgrade->rules.converter_count; i++) {
        const keel_converter *converter = &upgrade->rules.converters[i];
        if (!keel_type_record_of(converter->type))
            return keel_error_status();
        if (!converter->convert || keel_upgrade_converter(upgrade, converter->type) != converter)
            return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the converter of %s is null or repeated",
                             converter->type->name);
    }
    return KEEL_OK;
}

keel_status keel_upgrade_open(keel_upgrade *upgrade, const keel_upgrade_desc *desc,
                              keel_unknown_fn unknown, void *user)
{
    *upgrade = (keel_upgrade){.unknown = unknown, .unknown_user = user};
    keel_upgrade_desc *rules = &upgrade->rules;
    KEEL_TRY(KEEL_DESC_READ(keel_upgrade_desc, user, rules, desc));
    if ((rules->rename_count && !rules->renames) || (rules->converter_count && !rules->converters))
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the list of renames or of converters is null");
    if (rules->rename_count > KEEL_MAX_UPGRADES || rules->converter_count > KEEL_MAX_UPGRADES)
        return KEEL_FAIL(KEEL_ERROR_LIMIT, "there are over %d renames or converters",
                         KEEL_MAX_UPGRADES);
    KEEL_TRY(check_renames(rules));
    return check_converters(upgrade);
}

void keel_upgrade_close(keel_upgrade *upgrade, const keel_allocator *allocator)
{
    for (size_t i = 0; i < upgrade->loaded.count; i++)
        keel_saved_layout_release(&upgrade->loaded.items[i].saved, allocator);
    KEEL_ARRAY_RELEASE(allocator, &upgrade->loaded);
}

const char *keel_upgrade_type_name(const keel_upgrade *upgrade, const char *saved)
{
    for (size_t i = 0; upgrade && i < upgrade->rules.rename_count; i++) {
        const keel_rename *rename = &upgrade->rules.renames[i];
        if (!rename->member && strcmp(rename->was, saved) == 0)
            return rename->type->name;
    }
    return saved;
}

static void append(keel_name *name, size_t *length, const char *text, size_t count)
{
    if (*length + count <= KEEL_MAX_NAME)
        memcpy(name->text + *length, text, count);
    *length += count;
}

/* The indices that `was` matched go to `member`, in order. False if the name grows too long. */
static bool substitute(const keel_rename *rename, const char *saved, keel_name *name)
{
    const char *rest = match(rename->was, saved);
    const char *was = rename->was;
    size_t length = 0;
    for (const char *member = rename->member; *member; member++) {
        append(name, &length, member, 1);
        if (!is_at_any_element(member))
            continue;
        for (; !is_at_any_element(was); was++)
            saved++;
        size_t digits = strspn(++saved, "0123456789");
        append(name, &length, saved, digits);
        saved += digits;
        was++;
    }
    append(name, &length, rest, strlen(rest));
    name->text[length <= KEEL_MAX_NAME ? length : 0] = '\0';
    return length <= KEEL_MAX_NAME;
}

const char *keel_upgrade_field_name(const keel_upgrade *upgrade, const keel_type *type,
                                    const char *saved, keel_name *room)
{
    const keel_rename *best = NULL;
    for (size_t i = 0; i < upgrade->rules.rename_count; i++) {
        const keel_rename *rename = &upgrade->rules.renames[i];
        if (rename->member && match(rename->was, saved) &&
            strcmp(rename->type->name, type->name) == 0 &&
            (!best || strlen(rename->was) > strlen(best->was)))
            best = rename;
    }
    return best && substitute(best, saved, room) ? room->text : saved;
}

const keel_converter *keel_upgrade_converter(const keel_upgrade *upgrade, const keel_type *type)
{
    for (size_t i = 0; i < upgrade->rules.converter_count; i++)
        if (strcmp(upgrade->rules.converters[i].type->name, type->name) == 0)
            return &upgrade->rules.converters[i];
    return NULL;
}

keel_status keel_upgrade_report_unknown(const keel_upgrade *upgrade, const char *type,
                                        const char *field)
{
    keel_status status = KEEL_ERROR_TYPE;
    if (upgrade->unknown)
        status = upgrade->unknown(upgrade->unknown_user, type, field);
    if (status == KEEL_OK)
        return KEEL_OK;
    return KEEL_FAIL(status, "the data has %s%s%s, which this program has no place for%s", type,
                     field ? "." : "", field ? field : "",
                     upgrade->unknown ? ""
                                      : ": declare it, rename it in an `upgrade`, or pass an "
                                        "`unknown` callback");
}

keel_status keel_upgrade_remember(keel_upgrade *upgrade, const keel_allocator *allocator,
                                  const keel_type *type, keel_saved_layout *saved)
{
    if (!KEEL_ARRAY_PUSH(allocator, &upgrade->loaded, (keel_loaded_type){type, *saved}))
        return KEEL_ERROR_MEMORY;
    *saved = (keel_saved_layout){0};
    return KEEL_OK;
}

const keel_old_layout *keel_upgrade_recall(const keel_upgrade *upgrade, const keel_type *type)
{
    for (size_t i = 0; i < upgrade->loaded.count; i++)
        if (upgrade->loaded.items[i].type == type)
            return &upgrade->loaded.items[i].saved.old;
    return NULL;
}
