/** @file
 * Parameters that reach values outside a function's own row: uniques, reductions, other entities'
 * components, and links. Those that a system gets last until it returns. */
#ifndef KEEL_CPP_LOOKUPS_HPP
#define KEEL_CPP_LOOKUPS_HPP

#include <keel/accessor.h>
#include <keel/accumulate.h>
#include <keel/cpp/terms.hpp>
#include <keel/link.h>

namespace keel
{

/** @cond INTERNAL */
namespace detail
{

template <class T>
constexpr unsigned traits_of_use = is_use | (std::is_const_v<T> ? 0U : changes | never_split);

/* A parameter that keeps its context. */
struct holds_ctx_ref {
    bool open_(ctx_ref ref) noexcept
    {
        ref_ = ref;
        return true;
    }

    ctx_ref ref_;
};

template <class T, keel_role role> struct type_use : parameter_on<T, role>, holds_ctx_ref {
    using holds_ctx_ref::open_;
};

template <class T> T *get(keel_ctx *ctx, keel_entity entity, const keel_type *type)
{
    if constexpr (std::is_const_v<T>)
        return static_cast<T *>(keel_component_get(ctx, entity, type));
    else
        return static_cast<T *>(keel_component_get_mutable(ctx, entity, type));
}

template <class T, keel_role role> struct single_value : parameter_on<T, role>, pointer<T> {
    static constexpr unsigned traits_ = traits_of_use<T>;

    static void declare_(declaration &access)
    {
        access.use(std::is_const_v<T> ? KEEL_USE_READ : KEEL_USE_WRITE, single_value::type_());
    }

    bool open_(ctx_ref ref)
    {
        const keel_type *type = single_value::type_();
        this->value_ = ref.check_lookup(detail::get<T>(ref.ctx, {}, type), {});
        if (this->value_ || !type)
            return this->value_;
        keel_error_set(KEEL_ERROR_MISSING, "the world has no unique '%s'", type->name);
        return ref.fail();
    }
};

template <class T> constexpr misuse unless_plain = is_plain<T> ? misuse::none : misuse::owns_memory;

template <misuse found, class Culprit> constexpr bool allowed()
{
    if constexpr (found != misuse::none)
        refuse<found, Culprit>();
    return found == misuse::none;
}

} // namespace detail
/** @endcond */

/** Points to the world's one `T` or `const T`. A run fails if there is none. */
template <class T> struct unique : detail::single_value<T, KEEL_ROLE_UNIQUE> {
};

/** Points to this slice's part of the reduction `T`, to add to. Parts are summed by their listed
 * fields, in an order that does not depend on the threads. */
template <class T> struct part : detail::parameter_on<T, KEEL_ROLE_REDUCTION>, detail::pointer<T> {
    /** @cond INTERNAL */
    static constexpr unsigned traits_ = detail::is_use | detail::changes;

    static void declare_(detail::declaration &access)
    {
        access.use(KEEL_USE_EMIT, part::type_());
    }

    bool open_(detail::ctx_ref ref)
    {
        this->value_ = static_cast<T *>(keel_reduction_part(ref.ctx, part::type_()));
        return this->value_ || ref.fail();
    }
    /** @endcond */
};

/** Points to the `const T` that is the total of the parts of earlier systems. */
template <class T> struct total : detail::single_value<const T, KEEL_ROLE_REDUCTION> {
};

/** Looks up any entity's `T` or `const T`, in inlined code. */
template <class T> class lookup : public detail::type_use<T, KEEL_ROLE_COMPONENT>
{
  public:
    /** The entity's value, or null. Unless `T` is const, the value is flagged as modified. */
    T *get(entity of) const
    {
        if constexpr (std::is_const_v<T>)
            return static_cast<T *>(keel_accessor_get_(&accessor_, of, accessor_.type));
        else
            return static_cast<T *>(keel_accessor_get_mutable_(&accessor_, of, accessor_.type));
    }

    /** Whether the entity has a `T`. */
    bool has(entity of) const
    {
        return keel_accessor_has_(&accessor_, of, accessor_.type);
    }

    /** @cond INTERNAL */
    static constexpr unsigned traits_ = detail::traits_of_use<T>;
    static constexpr unsigned accesses_ = detail::reads_anywhere;

    static void declare_(detail::declaration &access)
    {
        access.use(std::is_const_v<T> ? KEEL_USE_READ : KEEL_USE_WRITE, lookup::type_());
    }

    bool open_(detail::ctx_ref ref)
    {
        this->ref_ = ref;
        accessor_ = keel_accessor_make(ref.ctx, lookup::type_());
        return accessor_.ctx || ref.fail();
    }

    keel_accessor accessor_ = {};
    /** @endcond */
};

/** A keel::lookup that also inserts and removes at once. */
template <class T> struct edit : lookup<T> {
    /** Inserts or overwrites the entity's value. */
    bool set(entity of, T value) const
    {
        return this->ref_.finish(
            keel_accessor_set_(&this->accessor_, of, detail::passed_value<T>(value).get()));
    }

    /** Destroys the entity's value. Returns false if it had none. */
    bool remove(entity of) const
    {
        return this->ref_.finish_if_present(
            keel_accessor_delete_(&this->accessor_, of, this->accessor_.type));
    }

    /** @cond INTERNAL */
    static void declare_(detail::declaration &access)
    {
        access.use(KEEL_USE_EDIT, edit::type_());
    }
    /** @endcond */
};

/** Combines values into any entity's `T`, by its listed fields, when the system has ended. Take it
 * as keel::sum, keel::minimum or keel::maximum. */
template <class T, keel_use_kind how>
struct accumulator : detail::type_use<T, KEEL_ROLE_COMPONENT> {
    /** Queues a value for an entity. It is dropped if the entity has no `T` when the system
     * ends. */
    bool add(entity to, const T &value) const
    {
        return this->ref_.check(
            keel_accumulate_(this->ref_.ctx, to, {accumulator::type_(), &value}, sizeof value));
    }

    /** @cond INTERNAL */
    static constexpr unsigned traits_ = detail::is_use | detail::changes;
    static constexpr detail::misuse misuse_ =
        detail::first_of(detail::misuse_of_type<T>(), detail::unless_plain<T>);

    static void declare_(detail::declaration &access)
    {
        access.use(how, accumulator::type_());
    }
    /** @endcond */
};

template <class T> using sum = accumulator<T, KEEL_USE_SUM>;     /**< Adds to the value. */
template <class T> using minimum = accumulator<T, KEEL_USE_MIN>; /**< Keeps the lowest. */
template <class T> using maximum = accumulator<T, KEEL_USE_MAX>; /**< Keeps the highest. */

/** The other ends of one entity's links, as a span. It lasts until a link of that type changes. */
template <class Link> class link_list : public span<const entity>
{
  public:
    /** Wraps a list of the C API. */
    explicit link_list(keel_links list) noexcept
        : span(detail::entities_of(list.entities, list.count)), values_(list.values)
    {
    }

    /** The value of each link. */
    span<const Link> values() const noexcept
    {
        return detail::values_of<Link>(values_, data(), size());
    }

  private:
    const void *values_;
};

/** The links of type `Link`, or of `const Link` only to read them. */
template <class Link> class links : public detail::type_use<Link, KEEL_ROLE_LINK>
{
    using value = std::remove_cv_t<Link>;
    static constexpr detail::misuse to_change =
        std::is_const_v<Link> ? detail::misuse::read_only : detail::misuse::none;

  public:
    /** The links from an entity. */
    link_list<value> targets(entity source) const
    {
        return link_list<value>(keel_link_targets(this->ref_.ctx, source, links::type_()));
    }

    /** The links to an entity. */
    link_list<value> sources(entity target) const
    {
        return link_list<value>(keel_link_sources(this->ref_.ctx, target, links::type_()));
    }

    /** An entity's first target, or the null entity. */
    entity target(entity source) const
    {
        return keel_link_target(this->ref_.ctx, source, links::type_());
    }

    /** The value of a link, or null if there is no such link. */
    const value *get(entity source, entity target) const
    {
        return static_cast<const value *>(
            keel_link_get(this->ref_.ctx, source, target, links::type_()));
    }

    /** Links two entities, or overwrites their link. */
    bool set(entity source, entity target, const value &data) const
    {
        return put(source, target, detail::passed_value<value, KEEL_ROLE_LINK>(data).get());
    }

    /** The same with the default value, which suits an empty type. */
    bool set(entity source, entity target) const
    {
        return put(source, target, detail::default_of<value, KEEL_ROLE_LINK>());
    }

    /** Deletes a link; or, if one end is null, all the links of the other end. Returns false if the
     * link was not there. */
    bool remove(entity source, entity target) const
    {
        return detail::allowed<to_change, links>() &&
               this->ref_.finish_if_present(
                   keel_link_delete(this->ref_.ctx, source, target, links::type_()));
    }

    /** @cond INTERNAL */
    static constexpr unsigned traits_ = detail::traits_of_use<Link>;

    static void declare_(detail::declaration &access)
    {
        access.use(std::is_const_v<Link> ? KEEL_USE_READ : KEEL_USE_EDIT, links::type_());
    }
    /** @endcond */

  private:
    bool put(entity source, entity target, keel_value data) const
    {
        return detail::allowed<to_change, links>() &&
               this->ref_.finish(keel_link_set(this->ref_.ctx, source, target, data));
    }
};

} // namespace keel

#endif
