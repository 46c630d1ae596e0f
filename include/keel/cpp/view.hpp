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
    size_t rows_used = 0; /* Rows used of the last chunk if a loop ends early; 0 for all. */

    loop(ctx_ref ref, keel_loop *begun) : loop_(begun)
    {
        if (!begun)
            ref.fail();
    }
    loop(const loop &) = delete;
    loop &operator=(const loop &) = delete;
    KEEL_FORCE_INLINE_ ~loop()
    {
        if (loop_)
            keel_loop_end(loop_, chunks_left_, rows_used);
    }

    /* Loads the next chunk into the providers and returns it, or returns null at the end. */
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

template <size_t index, class Provider> Provider &provider_at(slot<index, Provider> &found) noexcept
{
    return found.provider;
}

/* One row of a view, as a tuple with an item for each term that is not a filter. */
template <class... Terms> struct row {
    static constexpr size_t size = (size_t{0} + ... + !(provider_of<Terms>::traits_ & is_filter));

    static constexpr size_t term_of(size_t item)
    {
        constexpr bool filters[] = {(provider_of<Terms>::traits_ & is_filter) != 0 ...};
        size_t term = 0;
        while (filters[term] || item--)
            term++;
        return term;
    }

    mutable providers<Terms...> all;
    size_t index;

    /* Keel's own parameter types are copied, so that a binding outlives the row. */
    template <size_t item> KEEL_FORCE_INLINE_ decltype(auto) get() const
    {
        auto &provider = provider_at<term_of(item)>(all);
        using provider_type = std::remove_reference_t<decltype(provider)>;
        if constexpr ((provider_type::traits_ & makes_value) != 0)
            return provider.at_(index);
        else
            return provider_type(argument_from(provider, index));
    }
};

} // namespace detail
/** @endcond */

/** The entities that match some terms: a parameter of a system, or the result of context::view().
 *
 * With one term it yields that term's value, and with more a tuple for structured bindings. Filters
 * give no value. While a loop is open, rows of its types cannot be added or removed: queue a
 * command. */
template <class... Terms> class view : public detail::parameter
{
    using all = detail::providers<Terms...>;

  public:
    /** Marks the end. */
    struct sentinel {
    };

    /** A loop under way. It can be neither copied nor moved. */
    class iterator
    {
      public:
        /** The current row. */
        KEEL_FORCE_INLINE_ decltype(auto) operator*() const
        {
            if constexpr (detail::row<Terms...>::size == 1)
                return row_.template get<0>();
            else
                return (row_);
        }

        /** Goes on to the next row. */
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

        /** Whether the loop has ended. */
        bool operator==(sentinel) const noexcept
        {
            return count_ == 0;
        }

        /** @cond INTERNAL */
        KEEL_FORCE_INLINE_ iterator(detail::ctx_ref ref, keel_loop *begun) : loop_(ref, begun)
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
        return {ref_, listed_ ? keel_loop_begin_list(ref_.ctx, handle(), list_.data(), list_.size())
                              : keel_loop_begin(ref_.ctx, handle())};
    }

    /** The end of any loop. */
    sentinel end() const noexcept
    {
        return {};
    }

    /** The same view, limited to the entities of a list, in the list's order. The list is any array
     * of keel::entity with `data` and `size`, and must outlive the loop. */
    template <class List> view of(List &&entities) const noexcept
    {
        /* A container that owns its items gives const items when it is const, and a span does not.
         * That tells a temporary container, which would dangle, from a temporary span. */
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

    /** The number of entities that match, ignoring any list from of(). It flags nothing as
     * modified. */
    size_t count() const
    {
        const size_t rows = keel_view_count(ref_.ctx, handle());
        if (!rows && ref_.state) {
            /* A refused view counts 0 too. Opening a loop reports the refusal. */
            const detail::loop opened(ref_, keel_loop_begin(ref_.ctx, handle()));
        }
        return ref_.check_lookup(rows, {});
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

    bool open_(detail::ctx_ref ref) noexcept
    {
        ref_ = ref;
        return true;
    }

    detail::ctx_ref ref_;
    /** @endcond */

  private:
    span<const entity> list_;
    bool listed_ = false;
};

/** A view that also tells a system or a cursor which entities have entered and left it since that
 * system last ran. */
template <class... Terms> struct reaction : view<Terms...> {
    /** The entities that have entered the view. */
    span<const entity> entered() const
    {
        return read(keel_view_read_entered);
    }

    /** The entities that have left the view. */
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
        const keel_log log = list(this->ref_.ctx, this->handle());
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
