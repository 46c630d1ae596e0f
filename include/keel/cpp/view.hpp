/** @file
 * Views as ranges.
 *
 *     for (auto [entity, pos] : world.view<keel::entity, Position &, keel::without<Frozen>>())
 *
 * The terms are written as the parameters of each() are. */
#ifndef KEEL_CPP_VIEW_HPP
#define KEEL_CPP_VIEW_HPP

#include <keel/cpp/terms.hpp>

namespace keel
{

/** @cond INTERNAL */
namespace detail
{

class loop
{
  public:
    size_t rows_used = 0; /* Of the present chunk, if the loop ends early; 0 for all. */

    loop(port way, keel_loop *begun) : loop_(begun)
    {
        if (!begun)
            way.fail();
    }
    loop(const loop &) = delete;
    loop &operator=(const loop &) = delete;
    KEEL_FORCE_INLINE_ ~loop()
    {
        if (loop_)
            keel_loop_end(loop_, chunks_left_, rows_used);
    }

    /* Loads the next chunk into the sources, and returns it; or null at the end. */
    template <class All> KEEL_FORCE_INLINE_ const keel_chunk *next(All &all) noexcept
    {
        if (!chunks_left_) {
            const keel_chunk_list list = keel_loop_next(loop_);
            if (!list.count) {
                loop_ = nullptr;
                return nullptr;
            }
            next_ = static_cast<const char *>(list.chunks);
            chunks_left_ = list.count;
        }
        chunks_left_--;
        chunk_reader reader = {static_cast<const keel_chunk *>(static_cast<const void *>(next_)),
                               next_ + sizeof(keel_chunk)};
        all.load(reader);
        next_ = reader.word;
        return reader.chunk;
    }

  private:
    keel_loop *loop_;
    const char *next_ = nullptr;
    size_t chunks_left_ = 0;
};

template <class All> constexpr size_t calls_for(const keel_chunk *chunk) noexcept
{
    return All::traits & by_chunk ? 1 : chunk->count;
}

template <size_t index, class Source> Source &source_at(slot<index, Source> &found) noexcept
{
    return found.source;
}

/* One row of a view, as a tuple of what the terms that are no filters give. */
template <class... Terms> struct row {
    static constexpr size_t size = (size_t{0} + ... + !(source_of<Terms>::traits_ & is_filter));

    static constexpr size_t term_of(size_t item)
    {
        constexpr bool filters[] = {(source_of<Terms>::traits_ & is_filter) != 0 ...};
        size_t term = 0;
        while (filters[term] || item--)
            term++;
        return term;
    }

    mutable sources<Terms...> all;
    size_t index;

    /* Keel's own parameter types are copied, so that a binding outlives the row. */
    template <size_t item> KEEL_FORCE_INLINE_ decltype(auto) get() const
    {
        auto &source = source_at<term_of(item)>(all);
        using source_type = std::remove_reference_t<decltype(source)>;
        if constexpr ((source_type::traits_ & makes_value) != 0)
            return source.at_(index);
        else
            return source_type(argument_from(source, index));
    }
};

} // namespace detail
/** @endcond */

/** The entities that match some terms: a parameter of a system, or from context::view().
 *
 * It yields what its one term gives, or with more a tuple for structured bindings. Filters give
 * nothing. While a loop is open, rows of its types cannot be added or removed: queue a command. */
template <class... Terms> class view : public detail::parameter
{
    using all = detail::sources<Terms...>;

  public:
    /** Marks the end. */
    struct sentinel {
    };

    /** A loop under way. It can be neither copied nor moved. */
    class iterator
    {
      public:
        /** The row. */
        KEEL_FORCE_INLINE_ decltype(auto) operator*() const
        {
            if constexpr (detail::row<Terms...>::size == 1)
                return row_.template get<0>();
            else
                return (row_);
        }

        /** Goes on to the next. */
        KEEL_FORCE_INLINE_ iterator &operator++() noexcept
        {
            if (++row_.index == count_)
                advance();
            return *this;
        }

        /** Whether there is a row. */
        bool operator!=(sentinel) const noexcept
        {
            return count_ != 0;
        }

        /** Whether there is none. */
        bool operator==(sentinel) const noexcept
        {
            return count_ == 0;
        }

        /** @cond INTERNAL */
        KEEL_FORCE_INLINE_ iterator(detail::port way, keel_loop *begun) : loop_(way, begun)
        {
            advance();
        }
        iterator(const iterator &) = delete;
        iterator &operator=(const iterator &) = delete;
        KEEL_FORCE_INLINE_ ~iterator()
        {
            loop_.rows_used = all::traits & detail::by_chunk ? 0 : row_.index + 1;
        }
        /** @endcond */

      private:
        KEEL_FORCE_INLINE_ void advance() noexcept
        {
            const keel_chunk *chunk = loop_.next(row_.all);
            count_ = chunk ? detail::calls_for<all>(chunk) : 0;
            row_.index = 0;
        }

        detail::loop loop_;
        detail::row<Terms...> row_ = {};
        size_t count_ = 0;
    };

    /** Starts a loop. */
    KEEL_FORCE_INLINE_ iterator begin() const
    {
        return {way_, listed_ ? keel_loop_begin_list(way_.ctx, handle(), list_.data(), list_.size())
                              : keel_loop_begin(way_.ctx, handle())};
    }

    /** The end of any loop. */
    sentinel end() const noexcept
    {
        return {};
    }

    /** The same view over those of some entities that are in it, in their order. The list is any
     * array of keel::entity with `data` and `size`, and must last. */
    template <class List> view of(List &&entities) const noexcept
    {
        /* A list that owns its items makes them const when it is, and a span does not. */
        using list = std::decay_t<List>;
        if constexpr (!std::is_lvalue_reference_v<List> &&
                      !std::is_same_v<decltype(std::declval<list &>().data()),
                                      decltype(std::declval<const list &>().data())>)
            detail::refuse<detail::misuse::temporary_list, list>();
        view some = *this;
        some.list_ = {entities.data(), entities.size()};
        some.listed_ = true;
        return some;
    }

    /** How many entities match, of all and not of a list. It flags nothing. */
    size_t count() const
    {
        return way_.looked_up(keel_view_count(way_.ctx, handle()), {});
    }

    /** The view for the C API. */
    static const keel_view *handle()
    {
        if constexpr (misuse_ == detail::misuse::none) {
            return detail::view_of<all>();
        } else {
            detail::refuse<misuse_, view>();
            return nullptr;
        }
    }

    /** @cond INTERNAL */
    static constexpr unsigned traits_ =
        detail::is_use |
        (all::traits & detail::changes ? detail::changes | detail::never_split : 0U);
    static constexpr detail::misuse misuse_ = detail::first_of(
        all::first_misuse,
        all::traits &detail::is_use ? detail::misuse::use_in_view : detail::misuse::none,
        detail::misuse_of_rows<all>());

    static void declare_(detail::declaration &access, keel_use_kind kind = KEEL_USE_VIEW)
    {
        access.use(handle(), {kind, nullptr, handle(), nullptr});
    }

    bool open_(detail::port way) noexcept
    {
        way_ = way;
        return true;
    }

    detail::port way_;
    /** @endcond */

  private:
    span<const entity> list_;
    bool listed_ = false;
};

/** A view that also tells a system or a cursor how it differs from when that last ran. */
template <class... Terms> struct reaction : view<Terms...> {
    /** The entities that are in it now, and were not. */
    span<const entity> entered() const
    {
        return read(keel_view_read_entered);
    }

    /** Those that were in it, and are not. */
    span<const entity> left() const
    {
        return read(keel_view_read_left);
    }

    /** @cond INTERNAL */
    static void declare_(detail::declaration &access)
    {
        view<Terms...>::declare_(access, KEEL_USE_REACT);
    }
    /** @endcond */

  private:
    span<const entity> read(keel_log (*list)(keel_ctx *, const keel_view *)) const
    {
        const keel_log log = list(this->way_.ctx, this->handle());
        return detail::entities_of(log.entities, log.count);
    }
};

} // namespace keel

/** @cond INTERNAL */
template <class... Terms>
struct std::tuple_size<keel::detail::row<Terms...>>
    : std::integral_constant<size_t, keel::detail::row<Terms...>::size> {
};

template <size_t item, class... Terms>
struct std::tuple_element<item, keel::detail::row<Terms...>> {
    using type = decltype(std::declval<keel::detail::row<Terms...>>().template get<item>());
};
/** @endcond */

#endif
