/** @file
 * When and how a system runs. Any number of these follow the function, and mean what the fields of
 * keel_system_desc do. Their texts are copied when the system is added.
 *
 *     frame.each("think", think, keel::after("sense"), keel::every(10));
 */
#ifndef KEEL_CPP_OPTIONS_HPP
#define KEEL_CPP_OPTIONS_HPP

#include <keel/cpp/lookups.hpp>
#include <keel/cpp/systems.hpp>

namespace keel
{

/** @cond INTERNAL */
namespace detail
{

enum class option_kind {
    label, /* The first four are lists of labels. */
    before,
    after,
    needs,
    once,
    every,
    when,
    main_thread,
    grain,
    by_depth,
    use
};

} // namespace detail
/** @endcond */

/** An option of a system or a set, as the functions of this file return it. */
struct option {
    /** @cond INTERNAL */
    detail::option_kind kind_;
    const char *text_ = nullptr;
    size_t number_ = 0;
    keel_use use_ = {};
    detail::shared<detail::condition_box> test_ = {};
    /** @endcond */
};

/** Gives the system this label, besides its own name and its workload's. */
inline option label(const char *name)
{
    return {detail::option_kind::label, name};
}

/** The system ends before any system with this label starts. */
inline option before(const char *name)
{
    return {detail::option_kind::before, name};
}

/** The system starts after all systems with this label have ended. */
inline option after(const char *name)
{
    return {detail::option_kind::after, name};
}

/** Some system must have this label. */
inline option needs(const char *name)
{
    return {detail::option_kind::needs, name};
}

/** The system runs until it has run once without failing. */
inline option once()
{
    return {detail::option_kind::once};
}

/** The system runs at its first turn, and at every Nth turn after that. */
inline option every(uint32_t turns)
{
    return {detail::option_kind::every, nullptr, turns};
}

/** The system runs only if `test` returns true. `test` takes those parameters of workload::system()
 * that only read. A system has at most one such condition. */
template <class Function> option when(Function test)
{
    using signature = detail::signature_for<Function>;
    constexpr bool only_reads = !(signature::all::traits & detail::changes) &&
                                std::is_constructible_v<bool, typename signature::result>;
    option made = {detail::option_kind::when};
    if constexpr (detail::allowed<detail::first_of(
                                      detail::misuse_of_unsplit<typename signature::all>(),
                                      only_reads ? detail::misuse::none
                                                 : detail::misuse::condition_writes),
                                  Function>())
        made.test_ = detail::shared<detail::condition_box>(
            new detail::predicate_box<Function>(std::move(test)));
    return made;
}

/** The system runs on the thread that began the run. */
inline option main_thread()
{
    return {detail::option_kind::main_thread};
}

/** Cuts a workload::each() into slices of this many rows, however long they take. */
inline option grain(size_t rows)
{
    return {detail::option_kind::grain, nullptr, rows};
}

/** An each() visits the roots of the hierarchy, then their children, and so on. */
inline option by_depth()
{
    return {detail::option_kind::by_depth};
}

/** Declares a use of the C API, such as KEEL_READS_ENTITIES, for the system's keel::context. */
inline option uses(const keel_use &use)
{
    return {detail::option_kind::use, nullptr, 0, use};
}

/** Declares that the system reads something outside the world, which systems know by this name. */
inline option reads(const char *resource)
{
    return uses(KEEL_READS_RESOURCE(resource));
}

/** Declares that the system changes such a resource. The slices of an each() still run at the same
 * time as each other. */
inline option writes(const char *resource)
{
    return uses(KEEL_WRITES_RESOURCE(resource));
}

/** @cond INTERNAL */
namespace detail
{

template <class... Options>
constexpr misuse misuse_of_options = (std::is_convertible_v<const Options &, option> && ...)
                                         ? misuse::none
                                         : misuse::not_an_option;

/* A keel_system_desc, with all that it points to. */
class system_builder
{
  public:
    keel_system_desc desc = {};
    declaration access;

    /* Fills `desc`. Returns false on failure, with the reason as the thread's latest failure. */
    bool finish(system_box &box, std::initializer_list<option> options)
    {
        for (const option &given : options)
            if (!apply(given, box))
                return false;
        if (box.condition) {
            box.condition->declare(condition_access_);
            desc.when.test = box.condition->test;
            desc.when.uses = condition_access_.uses;
        }
        condition_access_.failed |= access.failed;
        condition_access_.track(box.state->handle, nullptr);
        access.failed |= condition_access_.failed;
        access.track(box.state->handle, desc.split);
        desc.struct_size = sizeof desc;
        desc.user = &box;
        desc.uses = access.uses;
        desc.commands = access.commands;
        desc.exclusive = access.exclusive;
        desc.confined = desc.split && !desc.by_depth;
        desc.never_fails &= desc.confined;
        desc.labels = labels_[0];
        desc.before = labels_[1];
        desc.after = labels_[2];
        desc.needs = labels_[3];
        return !access.failed;
    }

  private:
    static bool refuse(keel_status status, const char *reason) noexcept
    {
        keel_error_set(status, "%s", reason);
        return false;
    }

    bool add_label(size_t list, const char *text) noexcept
    {
        if (!text)
            return refuse(KEEL_ERROR_ARGUMENT, "a label is null");
        if (label_counts_[list] == KEEL_MAX_LABELS)
            return refuse(KEEL_ERROR_LIMIT, "a list has more than KEEL_MAX_LABELS labels");
        labels_[list][label_counts_[list]++] = text;
        return true;
    }

    bool apply(const option &given, system_box &box) noexcept
    {
        const option_kind kind = given.kind_;
        if (kind <= option_kind::needs)
            return add_label(static_cast<size_t>(kind), given.text_);
        if (kind == option_kind::when && box.condition)
            return refuse(KEEL_ERROR_ARGUMENT, "keel::when is given twice: join the tests in one");
        if (kind == option_kind::when)
            box.condition = given.test_;
        else if (kind == option_kind::use)
            access.use(&given, given.use_);
        else if (kind == option_kind::every)
            desc.when.every = static_cast<uint32_t>(given.number_);
        else if (kind == option_kind::grain)
            desc.grain = given.number_;
        desc.when.once |= kind == option_kind::once;
        desc.main_thread |= kind == option_kind::main_thread;
        desc.by_depth |= kind == option_kind::by_depth;
        return true;
    }

    declaration condition_access_;
    const char *labels_[4][KEEL_MAX_LABELS + 1] = {};
    size_t label_counts_[4] = {};
};

} // namespace detail
/** @endcond */
} // namespace keel

#endif
