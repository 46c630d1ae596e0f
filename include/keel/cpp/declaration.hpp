/** @file
 * Collecting the terms and uses that a function's parameters declare. */
#ifndef KEEL_CPP_DECLARATION_HPP
#define KEEL_CPP_DECLARATION_HPP

#include <keel/cpp/name.hpp>
#include <keel/cpp/state.hpp>
#include <keel/storage.h>

/** @cond INTERNAL */
namespace keel::detail
{

class declaration
{
  public:
    static constexpr size_t max_uses = 128;

    keel_term terms[KEEL_MAX_TERMS];
    keel_use uses[max_uses + 1] = {};
    size_t term_count = 0, use_count = 0;
    bool commands = false, exclusive = false;
    bool failed = false; /* The thread's latest failure says why. */

    void term(keel_term_kind kind, keel_presence presence, const keel_type *type) noexcept
    {
        if (has_room(type, term_count, KEEL_MAX_TERMS))
            terms[term_count++] = {kind, presence, type, nullptr};
    }

    /* A unique's one value cannot be indexed by row. */
    void column(keel_term_kind kind, keel_presence presence, const keel_type *type) noexcept
    {
        if (type && (type->role == KEEL_ROLE_UNIQUE || type->role == KEEL_ROLE_REDUCTION)) {
            keel_error_set(KEEL_ERROR_TYPE, "'%s' has one value and no rows: take it as keel::%s",
                           type->name,
                           type->role == KEEL_ROLE_UNIQUE ? "unique<const T>" : "total<T>");
            type = nullptr;
        }
        term(kind, presence, type);
    }

    void use(keel_use_kind kind, const keel_type *type) noexcept
    {
        use(type, {kind, type, nullptr, nullptr});
    }

    /* `found` is the type or view that the use names, or null if registering that has failed. */
    void use(const void *found, const keel_use &given) noexcept
    {
        if (has_room(found, use_count, max_uses))
            uses[use_count++] = given;
    }

    /* Turns on the tracking that the filters of its views, and of `own`, rely on. */
    void track(keel_world *world, const keel_view *own) noexcept
    {
        track_view(world, own);
        for (size_t i = 0; i < use_count; i++)
            track_view(world, uses[i].view);
    }

  private:
    bool has_room(const void *found, size_t count, size_t most) noexcept
    {
        if (found && count == most)
            keel_error_set(KEEL_ERROR_LIMIT, "a function has at most %d terms and %d uses",
                           KEEL_MAX_TERMS, int{max_uses});
        failed |= !found || count == most;
        return !failed;
    }

    void track_view(keel_world *world, const keel_view *view) noexcept
    {
        for (size_t i = 0; view && !failed && i < view->term_count; i++) {
            const keel_term &filter = view->terms[i];
            if (filter.kind < KEEL_TERM_INSERTED || filter.kind > KEEL_TERM_CHANGED)
                continue;
            const keel_tracking tracking = filter.kind == KEEL_TERM_INSERTED   ? KEEL_TRACK_INSERTED
                                           : filter.kind == KEEL_TERM_MODIFIED ? KEEL_TRACK_MODIFIED
                                                                               : KEEL_TRACK_CHANGED;
            failed = keel_storage_track(world, filter.type, tracking) != KEEL_OK;
        }
    }
};

/* Registers a view, named after its terms, as in "Position &, Velocity, without Frozen". Snapshots
 * identify the views that systems react to by name, so different terms must give different
 * names. */
KEEL_COLD_ inline const keel_view *register_view(void (*declare)(declaration &))
{
    declaration access;
    declare(access);
    const char *const words[] = {
        "",         "", "some ",   "with ",  "without ",      "inserted ",   "modified ",
        "changed ", "", "parent ", "inbox ", "inbox by key ", "ordered by ", "target ",
        "via "};
    const char *const presences[] = {"", "optional ", "either ", "or "};
    name_buffer name;
    for (size_t i = 0; i < access.term_count; i++) {
        const keel_term &term = access.terms[i];
        name.put(i ? ", " : "");
        name.put(presences[term.presence]);
        name.put(words[term.kind]);
        name.put(term.type->name);
        name.put(term.kind == KEEL_TERM_WRITE ? " &" : "");
    }
    const keel_view view = {sizeof view, 0, name.finish(KEEL_MAX_NAME), access.terms,
                            access.term_count};
    const keel_view *registered = access.failed ? nullptr : keel_view_register(&view);
    if (!registered)
        fail();
    return registered;
}

} // namespace keel::detail
/** @endcond */

#endif
