/** @file
 * Entity handles and spans. */
#ifndef KEEL_CPP_ENTITY_HPP
#define KEEL_CPP_ENTITY_HPP

#include <keel/type.h>
#include <typeindex> /* The lightest header that declares std::hash. */

namespace keel
{

/** A keel_entity that is null by default, and can be compared and hashed. The two types convert to
 * each other. */
struct entity : keel_entity {
    /** The null entity. */
    constexpr entity() noexcept : keel_entity{0}
    {
    }

    /** Converts a C handle. */
    constexpr entity(keel_entity handle) noexcept : keel_entity(handle)
    {
    }

    /** Whether the handle is not null. Its entity may still be dead. */
    constexpr explicit operator bool() const noexcept
    {
        return bits != 0;
    }

    /** @name Comparisons
     * @{ */

    /** Compares the handles' bits, so the order is the same in every run. */
    friend constexpr bool operator==(entity a, entity b) noexcept
    {
        return a.bits == b.bits;
    }
    friend constexpr bool operator!=(entity a, entity b) noexcept
    {
        return a.bits != b.bits;
    }
    friend constexpr bool operator<(entity a, entity b) noexcept
    {
        return a.bits < b.bits;
    }
    friend constexpr bool operator>(entity a, entity b) noexcept
    {
        return a.bits > b.bits;
    }
    friend constexpr bool operator<=(entity a, entity b) noexcept
    {
        return a.bits <= b.bits;
    }
    friend constexpr bool operator>=(entity a, entity b) noexcept
    {
        return a.bits >= b.bits;
    }
    /** @} */
};

/** A pointer and a count, like C++20's std::span. It does not own the items. */
template <class T> class span
{
  public:
    /** An empty span. */
    constexpr span() noexcept = default;

    /** `count` items from `first` on. */
    constexpr span(T *first, size_t count) noexcept : items_(first), count_(count)
    {
    }

    /** The first item. */
    constexpr T *data() const noexcept
    {
        return items_;
    }

    /** The number of items. */
    constexpr size_t size() const noexcept
    {
        return count_;
    }

    /** Whether there are no items. */
    constexpr bool empty() const noexcept
    {
        return count_ == 0;
    }

    /** The first item, for a loop. */
    constexpr T *begin() const noexcept
    {
        return items_;
    }

    /** One past the last. */
    constexpr T *end() const noexcept
    {
        return items_ + count_;
    }

    /** The item at an index below size(). */
    constexpr T &operator[](size_t index) const noexcept
    {
        return items_[index];
    }

  private:
    T *items_ = nullptr;
    size_t count_ = 0;
};

/** @cond INTERNAL */
namespace detail
{
inline span<const entity> entities_of(const keel_entity *first, size_t count) noexcept
{
    return {static_cast<const entity *>(first), count};
}
} // namespace detail
/** @endcond */
} // namespace keel

/** @cond INTERNAL */
template <> constexpr keel_scalar keel_scalar_of_<keel::entity>()
{
    return KEEL_SCALAR_ENTITY;
}

template <> struct std::hash<keel::entity> {
    size_t operator()(keel::entity entity) const noexcept
    {
        /* The index is in the low half, so a 32-bit size_t keeps what tells live entities apart. */
        return static_cast<size_t>(entity.bits);
    }
};
/** @endcond */

#endif
