/* Replacing the registered types of one library with those of its next version. */
#include "types/type_reload.h"

#include "base/error.h"
#include "base/invariant.h"
#include "platform/locks.h"

#define EACH_HOOK(DO) \
    DO(destroy)       \
    DO(copy)          \
    DO(save)          \
    DO(load) DO(on_insert) DO(on_remove) DO(combine) DO(construct) DO(move) DO(visit_entities)

static bool under_way;
static _Thread_local bool is_mine;
/* Only the thread of the reload uses these. */
static keel_addresses old_library, host_program;
static keel_error refusal;

static const keel_type_record *next_record(uint32_t *id)
{
    while (*id < keel_type_highest_id())
        if (keel_type_records[++*id])
            return keel_type_records[*id];
    return NULL;
}

static bool is_old(uintptr_t address)
{
    return keel_addresses_have(old_library, address);
}

static bool is_within(keel_addresses range, keel_addresses library)
{
    return keel_addresses_have(library, range.begin) && range.end <= library.end;
}

static bool is_declared_only_in(const keel_type_record *record, keel_addresses library)
{
    return is_within(record->life.declarers.descriptors, library) ||
           is_within(record->life.declarers.names, library);
}

bool keel_hooks_are_in(const keel_hooks_desc *hooks, keel_addresses library)
{
    bool found = false;
#define LOOK(hook) found |= keel_addresses_have(library, (uintptr_t)hooks->hook);
    EACH_HOOK(LOOK)
#undef LOOK
    return found;
}

static keel_compute_fn compute_of(const keel_type_record *record)
{
    return record->derivation ? record->derivation->formula.compute : NULL;
}

static void set_compute(const keel_type_record *record, keel_compute_fn compute)
{
    if (compute_of(record) != compute)
        ((keel_derivation *)record->derivation)->formula.compute = compute;
}

static keel_hooks_desc *hooks_of(const keel_type_record *record)
{
    return (keel_hooks_desc *)&record->own_hooks;
}

static keel_type_bindings bindings_of(const keel_type_record *record)
{
    return (keel_type_bindings){record->life.declarers, record->own_hooks, compute_of(record),
                                record->life.displaced};
}

keel_status keel_type_reload_begin(keel_addresses library, keel_addresses host)
{
    keel_lock(KEEL_LOCK_TYPES);
    bool busy = under_way;
    if (!busy) {
        under_way = is_mine = true;
        old_library = library;
        host_program = host;
        refusal.status = KEEL_OK;
    }
    uint32_t id = 0;
    for (const keel_type_record *record; !busy && (record = next_record(&id));) {
        keel_type_life *life = keel_type_life_of(record);
        life->before = bindings_of(record);
        life->listed_holders = 0;
        life->was_private = is_declared_only_in(record, library);
        if (life->was_private) {
            life->stage = KEEL_STAGE_AWAITED;
            life->declarers = (keel_declarers){{0}, {0}};
        }
    }
    keel_unlock(KEEL_LOCK_TYPES);
    return busy ? KEEL_FAIL(KEEL_ERROR_BUSY, "cannot reload while another reload is under way")
                : KEEL_OK;
}

bool keel_type_reload_is_mine(void)
{
    return is_mine;
}

void keel_type_reload_list_holder(const keel_type_record *record)
{
    keel_type_life_of(record)->listed_holders++;
}

static bool has_other_holders(const keel_type_record *record)
{
    return atomic_load(&keel_type_life_of(record)->holders) != record->life.listed_holders;
}

keel_status keel_type_reload_check_holders(const keel_type_record *record)
{
    if (!has_other_holders(record))
        return KEEL_OK;
    return KEEL_FAIL(KEEL_ERROR_BUSY,
                     "the plug-in's '%s' is also in a world or snapshot that the reload was not "
                     "given: list it, or destroy it first",
                     record->type.name);
}

keel_status keel_type_reload_check_private(void)
{
    keel_status status = KEEL_OK;
    uint32_t id = 0;
    keel_lock(KEEL_LOCK_TYPES);
    for (const keel_type_record *record; status == KEEL_OK && (record = next_record(&id));)
        if (record->life.was_private || keel_hooks_are_in(&record->own_hooks, old_library) ||
            is_old((uintptr_t)compute_of(record)))
            status = keel_type_reload_check_holders(record);
    keel_unlock(KEEL_LOCK_TYPES);
    return status;
}

void keel_type_reload_note_refusal(void)
{
    if (is_mine && refusal.status == KEEL_OK)
        keel_error_save(&refusal);
}

keel_status keel_type_reload_refusal(void)
{
    return refusal.status == KEEL_OK ? KEEL_OK : keel_error_raise(&refusal);
}

/* Whether a type is derived or made from one that the reload replaces or drops. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as KEEL_MAX_FORMULAS at most. */
static bool is_stale(const keel_type_record *record)
{
    const keel_formula *formula = record->type.formula;
    for (size_t i = 0; i < (formula ? formula->source_count : record->life.origin != NULL); i++) {
        const keel_type_record *source =
            formula ? keel_type_records[formula->sources[i]->id] : record->life.origin;
        if (source->life.stage == KEEL_STAGE_OUTGOING || is_stale(source))
            return true;
    }
    return false;
}

bool keel_type_reload_needs_record(const keel_type_record *known, const keel_type *type)
{
    /* A record that has only `construct` suits any later declaration, and gets its own in place. */
    bool loses_hooks = known->life.stage == KEEL_STAGE_AWAITED &&
                       !keel_hooks_agree(type->hooks, &known->own_hooks);
    return loses_hooks || is_stale(known);
}

static void take_out(const keel_type_record *record)
{
    keel_type_life_of(record)->stage = KEEL_STAGE_OUTGOING;
    keel_type_record_unlist(record);
}

keel_status keel_type_reload_replace(const keel_type_record *known)
{
    keel_type_stage stage = known->life.stage;
    if (stage == KEEL_STAGE_AWAITED || (stage == KEEL_STAGE_UNTOUCHED && is_stale(known))) {
        take_out(known);
        return KEEL_OK;
    }
    if (stage == KEEL_STAGE_INCOMING || known->life.was_private)
        return keel_error_status();
    return keel_error_set(keel_error_status(),
                          "a reload cannot change '%s', which the host or another library also "
                          "declares: %s",
                          known->type.name, keel_error_message());
}

/* A declaration may leave out hooks that a later one has, so the old ones stay until replaced. */
static void rebind_hooks(keel_hooks_desc *hooks, const keel_hooks_desc *given)
{
    bool taken = false;
#define TAKE(hook)                                       \
    if (given->hook && is_old((uintptr_t)hooks->hook)) { \
        hooks->hook = given->hook;                       \
        taken = true;                                    \
    }
    EACH_HOOK(TAKE)
#undef TAKE
    if (taken)
        hooks->user = given->user;
}

keel_status keel_type_reload_rebind(const keel_type_record *known, const keel_type *type)
{
    keel_type_life *life = keel_type_life_of(known);
    if (life->stage == KEEL_STAGE_INCOMING)
        return KEEL_OK;
    keel_compute_fn compute = compute_of(known);
    if (life->stage == KEEL_STAGE_AWAITED) {
        *hooks_of(known) = *type->hooks;
    } else {
        if (life->stage == KEEL_STAGE_UNTOUCHED && type->formula &&
            type->formula->compute != compute) {
            KEEL_TRY(keel_type_reload_check_holders(known));
            life->displaced = is_old((uintptr_t)compute) ? life->displaced : compute;
        }
        rebind_hooks(hooks_of(known), type->hooks);
    }
    if (life->stage != KEEL_STAGE_REDECLARED && type->formula)
        set_compute(known, type->formula->compute);
    life->stage = KEEL_STAGE_REDECLARED;
    return KEEL_OK;
}

/* Removes the old library's functions from a type that stays. Only a type that other code also
 * declares can still have any, and only if the new version does not declare it. */
static keel_status drop_old_code(const keel_type_record *record)
{
    keel_type_life *life = keel_type_life_of(record);
    keel_hooks_desc *hooks = hooks_of(record);
    if (!is_old((uintptr_t)life->displaced) && !is_old((uintptr_t)compute_of(record)) &&
        !keel_hooks_are_in(hooks, old_library))
        return KEEL_OK;
    if (life->stage == KEEL_STAGE_UNTOUCHED)
        life->stage = KEEL_STAGE_REDECLARED;
    if (is_old((uintptr_t)life->displaced))
        life->displaced = NULL;
    if (is_old((uintptr_t)compute_of(record)) && life->displaced)
        set_compute(record, life->displaced);
    if (is_old((uintptr_t)hooks->construct) && !hooks->move)
        hooks->construct = NULL;
    if (!is_old((uintptr_t)compute_of(record)) && !keel_hooks_are_in(hooks, old_library))
        return KEEL_OK;
    return KEEL_FAIL(KEEL_ERROR_CONFLICT,
                     "'%s' would keep the hooks or the formula of the old version: the new one "
                     "must declare it, with code of its own",
                     record->type.name);
}

static keel_status remove_old_types(void)
{
    uint32_t id = 0;
    for (const keel_type_record *record; (record = next_record(&id));)
        if (record->life.stage == KEEL_STAGE_AWAITED)
            take_out(record);
    id = 0;
    for (const keel_type_record *record; (record = next_record(&id));) {
        if (record->life.stage == KEEL_STAGE_UNTOUCHED && is_stale(record))
            take_out(record);
        bool goes = record->life.stage == KEEL_STAGE_OUTGOING;
        if (goes ? has_other_holders(record) : is_stale(record))
            return KEEL_FAIL(KEEL_ERROR_CONFLICT,
                             "the old version's '%s' is still in use: the set-up, and what it "
                             "declares, may use only the new version's types",
                             record->type.name);
        if (!goes)
            KEEL_TRY(drop_old_code(record));
    }
    return KEEL_OK;
}

keel_status keel_type_reload_remove_old(void)
{
    keel_lock(KEEL_LOCK_TYPES);
    keel_status status = remove_old_types();
    keel_unlock(KEEL_LOCK_TYPES);
    return status;
}

static const keel_type_record *find_former(const char *name)
{
    uint32_t id = 0;
    for (const keel_type_record *record; (record = next_record(&id));)
        if (record->life.stage != KEEL_STAGE_INCOMING && strcmp(record->type.name, name) == 0)
            return record;
    return NULL;
}

const keel_type_record *keel_type_reload_former(const char *name)
{
    keel_lock(KEEL_LOCK_TYPES);
    const keel_type_record *record = find_former(name);
    keel_unlock(KEEL_LOCK_TYPES);
    return record;
}

/* The host may first use a type of its own in a reload, and keep the pointer even if that fails. */
void keel_type_reload_admit(const keel_type_record *record)
{
    keel_type_life *life = keel_type_life_of(record);
    life->before = bindings_of(record);
    if (!is_mine)
        return;
    life->stage = KEEL_STAGE_INCOMING;
    bool is_hosts = life->origin ? life->origin->life.stage != KEEL_STAGE_INCOMING
                                 : is_declared_only_in(record, host_program);
    for (size_t i = 0; record->derivation && i < record->type.formula->source_count; i++)
        is_hosts &= keel_type_records[record->type.formula->sources[i]->id]->life.stage !=
                    KEEL_STAGE_INCOMING;
    if (is_hosts && !find_former(record->type.name))
        life->stage = KEEL_STAGE_UNTOUCHED;
}

/* Undoes a reload's changes to a record. Other threads may be using a type that the reload only
 * declared again, so hooks that are unchanged are not written. */
static void put_back(const keel_type_record *record)
{
    keel_type_life *life = keel_type_life_of(record);
    life->declarers = life->before.declarers;
    life->displaced = life->before.displaced;
    set_compute(record, life->before.compute);
    if (memcmp(&record->own_hooks, &life->before.hooks, sizeof record->own_hooks) != 0)
        *hooks_of(record) = life->before.hooks;
}

void keel_type_reload_end(bool keep_new)
{
    keel_type_stage leaving = keep_new ? KEEL_STAGE_OUTGOING : KEEL_STAGE_INCOMING;
    uint32_t id = 0;
    keel_lock(KEEL_LOCK_TYPES);
    for (const keel_type_record *record; (record = next_record(&id));) {
        keel_type_stage stage = record->life.stage;
        /* A callback may have given a new type to a world of its own, which then keeps it. */
        if (stage == leaving && (keep_new || !atomic_load(&keel_type_life_of(record)->holders))) {
            KEEL_ASSERT(!atomic_load(&keel_type_life_of(record)->holders));
            if (!keep_new)
                keel_type_record_unlist(record);
            keel_type_record_retire(record);
        } else if (stage == leaving) {
            keel_type_record_unlist(record);
        } else if (!keep_new && stage != KEEL_STAGE_UNTOUCHED) {
            if (stage == KEEL_STAGE_OUTGOING)
                keel_type_record_list(record);
            put_back(record);
        }
        keel_type_life_of(record)->stage = KEEL_STAGE_UNTOUCHED;
    }
    under_way = is_mine = false;
    keel_unlock(KEEL_LOCK_TYPES);
}
