/* Checking and copying the descriptors of systems and sets. */
#include "scheduler/plan/item.h"

#include "base/check.h"
#include "scheduler/plan/workload.h"

#include <inttypes.h>
#include <stdio.h>

/* A condition's state is saved in snapshots under its owner's name plus one of these suffixes, so
 * no system's name may end with them. */
static const char condition_suffix[] = " (condition)";
static const char set_suffix[] = " (set)";

static keel_status copy_names(keel_names *names, const keel_allocator *allocator,
                              const char *const *given, const char *owner)
{
    for (size_t i = 0; given && given[i]; i++) {
        if (i == KEEL_MAX_LABELS)
            return KEEL_FAIL(KEEL_ERROR_LIMIT, "'%s' has a list of more than %d labels", owner,
                             KEEL_MAX_LABELS);
        if (keel_name_check(given[i], "label") != KEEL_OK)
            return keel_error_set(keel_error_status(), "'%s': %s", owner, keel_error_message());
        if (!KEEL_ARRAY_RESERVE(allocator, names, i + 1))
            return KEEL_ERROR_MEMORY;
        names->items[i] = keel_string_copy(allocator, given[i]);
        if (!names->items[i])
            return KEEL_ERROR_MEMORY;
        names->count++;
    }
    return KEEL_OK;
}

static void release_names(keel_names *names, const keel_allocator *allocator)
{
    for (size_t i = 0; i < names->count; i++)
        keel_string_release(allocator, names->items[i]);
    KEEL_ARRAY_RELEASE(allocator, names);
}

/* Copies the options that systems and sets have in common. */
static keel_status init_rules(keel_item *item, const keel_workload *owner, const char *name,
                              const keel_set_desc *rules)
{
    keel_state *state = owner->scheduler->state;
    const keel_allocator *allocator = &state->allocator;
    item->name = keel_string_copy(allocator, name);
    if (!item->name)
        return KEEL_ERROR_MEMORY;
    KEEL_TRY(copy_names(&item->before, allocator, rules->before, name));
    KEEL_TRY(copy_names(&item->after, allocator, rules->after, name));
    KEEL_TRY(copy_names(&item->needs, allocator, rules->needs, name));
    item->main_thread = rules->main_thread;

    const keel_condition *when = &rules->when;
    if (when->uses && !when->test)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "'%s' has when.uses, but no when.test to use them",
                         name);
    item->when = *when;
    item->when.uses = NULL;
    if (when->not_empty) {
        item->awaited = keel_view_record_of(when->not_empty);
        if (!item->awaited)
            return keel_error_status();
        item->when.not_empty = &item->awaited->view;
    }
    bool is_set = item->kind == KEEL_ITEM_SET;
    if (is_set ? !keel_condition_is_set(when) : !when->not_empty && !when->test)
        return KEEL_OK;
    const char *suffix = is_set ? set_suffix : condition_suffix;
    char condition_name[KEEL_MAX_NAME + 1];
    /* A snapshot holds KEEL_MAX_NAME bytes of a name, so a longer one is cut and given a hash. */
    if (snprintf(condition_name, sizeof condition_name, "%s%s", name, suffix) > KEEL_MAX_NAME)
        snprintf(condition_name, sizeof condition_name, "%.200s~%016" PRIx64 "%s", name,
                 keel_hash_text(name), suffix);
    const keel_system_desc reads = {.user = rules->user,
                                    .view = item->when.not_empty,
                                    .uses = when->uses,
                                    .guard = rules->guard};
    const keel_system_state_desc condition = {owner->name, condition_name, NULL,
                                              &reads,      true,           owner->local};
    return keel_system_state_create(state, &condition, &item->condition);
}

static bool ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    return length >= strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
}

keel_status keel_item_init_system(keel_item *item, const keel_workload *owner, const char *name,
                                  keel_system_fn run, const keel_system_desc *desc)
{
    keel_state *state = owner->scheduler->state;
    item->kind = KEEL_ITEM_SYSTEM;
    KEEL_TRY(keel_name_check(name, "system"));
    if (ends_with(name, condition_suffix) || ends_with(name, set_suffix))
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT,
                         "the system name '%s' has a reserved ending, '%s' or '%s': "
                         "rename the system",
                         name, condition_suffix, set_suffix);
    if (!run)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "system '%s' needs a function", name);
    const keel_set_desc rules = {.user = desc->user,
                                 .before = desc->before,
                                 .after = desc->after,
                                 .needs = desc->needs,
                                 .when = desc->when,
                                 .main_thread = desc->main_thread,
                                 .guard = desc->guard};
    KEEL_TRY(init_rules(item, owner, name, &rules));
    KEEL_TRY(copy_names(&item->labels, &state->allocator, desc->labels, name));
    const keel_system_state_desc system = {owner->name, name, run, desc, false, owner->local};
    KEEL_TRY(keel_system_state_create(state, &system, &item->system));
    item->user = desc->user;
    item->cleanup = desc->cleanup;
    return KEEL_OK;
}

keel_status keel_item_init_set(keel_item *item, const keel_workload *owner, const char *label,
                               const keel_set_desc *desc)
{
    item->kind = KEEL_ITEM_SET;
    KEEL_TRY(keel_name_check(label, "set"));
    keel_set_desc rules;
    KEEL_TRY(KEEL_DESC_READ(keel_set_desc, main_thread, &rules, desc));
    return init_rules(item, owner, label, &rules);
}

void keel_item_release(keel_item *item, keel_state *state)
{
    if (item->system)
        keel_system_state_destroy(item->system);
    if (item->condition)
        keel_system_state_destroy(item->condition);
    release_names(&item->labels, &state->allocator);
    release_names(&item->before, &state->allocator);
    release_names(&item->after, &state->allocator);
    release_names(&item->needs, &state->allocator);
    keel_string_release(&state->allocator, item->name);
    if (item->cleanup) {
        keel_access_mode mode = keel_ctx_suspend(&state->root);
        item->cleanup(item->user);
        state->root.mode = mode;
    }
}
