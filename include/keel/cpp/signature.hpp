/** @file
 * Deriving a function's access from its parameters, and making its arguments.
 *
 * Each parameter has a *provider*. The provider declares the access that the parameter needs
 * (`declare_`), is opened once for each call of the system (`open_`), loads each chunk (`load_`),
 * and gives the argument for each row (`at_`, or `seek_`). Keel's own parameter types are their own
 * providers. */
#ifndef KEEL_CPP_SIGNATURE_HPP
#define KEEL_CPP_SIGNATURE_HPP

#include <keel/cpp/declaration.hpp>
#include <keel/cpp/type.hpp>

namespace keel
{

class world;

/** The base of a struct whose members are parameters. It stands for all of them wherever a
 * parameter or a term can, also in another bundle.
 *
 *     struct Moving : keel::bundle { Position &pos; const Velocity &vel; };
 */
struct bundle {
};

/** @cond INTERNAL */
namespace detail
{

/* The bits of a provider's `traits_`. */
enum : unsigned {
    is_term = 1,       /* It is part of the view. */
    is_use = 2,        /* It reaches beyond the view. */
    leads = 4,         /* It needs a component, so it can lead a join. */
    by_row = 8,        /* It gives a value for one row. */
    by_chunk = 16,     /* It gives a column. */
    changes = 32,      /* It can change the world. */
    never_split = 64,  /* It writes beyond one row. */
    is_filter = 128,   /* It gives nothing. */
    makes_value = 256, /* The argument is the result of at_(), not the provider. */
    is_group = 512,
    /* Results of conflicts(): what other parameters do with a type that one parameter writes. */
    named_twice = 1024,
    looked_up = 2048,
    read_of_parents = 4096
};

/* A provider's `accesses_` to its `component_`. Each has a byte of its own, so the sum over all
 * providers holds a count of each. */
enum : unsigned {
    has_column = 1,
    writes_column = 1U << 8,
    reads_anywhere = 1U << 16,
    reads_parent = 1U << 24
};

struct chunk_reader {
    const keel_chunk *chunk;
    const char *word;

    template <class T> T *take() noexcept
    {
        T *pointer;
        std::memcpy(&pointer, word, sizeof(void *));
        word += sizeof(void *);
        return pointer;
    }
};

struct parameter {
    using component_ = void;
    static constexpr unsigned accesses_ = 0;
    static constexpr misuse misuse_ = misuse::none;
    static void declare_(declaration &) noexcept
    {
    }
    static bool open_(ctx_ref) noexcept
    {
        return true;
    }
    static void load_(chunk_reader &) noexcept
    {
    }
    static void seek_(size_t) noexcept
    {
    }
};

template <class T, keel_role role = KEEL_ROLE_COMPONENT> struct parameter_on : parameter {
    using component_ = std::remove_cv_t<T>;
    static constexpr misuse misuse_ = misuse_of_type<component_, role>();
    static const keel_type *type_()
    {
        return type_of<component_, role>();
    }
};

template <class T> constexpr unsigned changes_unless_const = std::is_const_v<T> ? 0U : changes;

template <class T, bool optional> struct column_provider : parameter_on<T> {
    static constexpr bool is_tag_ = stored_size<std::remove_cv_t<T>> == 0;
    static constexpr bool writes_ = !std::is_const_v<T> && !is_tag_;
    static constexpr unsigned accesses_ = has_column + (writes_ ? writes_column : 0U);
    static constexpr unsigned column_traits_ =
        is_term | (optional ? 0U : leads) | (writes_ ? changes : 0U);

    static void declare_(declaration &access, keel_presence presence = optional
                                                                           ? KEEL_PRESENCE_OPTIONAL
                                                                           : KEEL_PRESENCE_REQUIRED)
    {
        access.column(writes_ ? KEEL_TERM_WRITE : KEEL_TERM_READ, presence, type_of<T>());
    }
};

/* `T &`, or `T *` if it is optional. */
template <class T, bool optional> struct row_provider : column_provider<T, optional> {
    static constexpr unsigned traits_ = row_provider::column_traits_ | by_row | makes_value;
    T *values_;

    void load_(chunk_reader &reader) noexcept
    {
        values_ = reader.take<T>();
    }

    std::conditional_t<optional, T *, T &> at_([[maybe_unused]] size_t row) const noexcept
    {
        if constexpr (row_provider::is_tag_ && optional)
            return values_;
        else if constexpr (row_provider::is_tag_)
            return *values_;
        else if constexpr (optional)
            return values_ ? values_ + row : nullptr;
        else
            return values_[row];
    }
};

struct entity_provider : parameter {
    static constexpr unsigned traits_ = is_term | by_row | makes_value;
    const keel_entity *entities_;
    void load_(chunk_reader &reader) noexcept
    {
        entities_ = reader.chunk->entities;
    }
    entity at_(size_t row) const noexcept
    {
        return entities_[row];
    }
};

template <misuse found> struct bad_provider : parameter {
    static constexpr unsigned traits_ = 0;
    static constexpr misuse misuse_ = found;
};

template <class Bundle> struct bundle_provider;

template <class T> struct identity {
    using type = T;
};

template <class Parameter> constexpr auto find_provider()
{
    using target = std::remove_reference_t<Parameter>;
    using bare = std::remove_cv_t<target>;
    constexpr bool is_reference = std::is_lvalue_reference_v<Parameter>;
    constexpr bool is_input = !is_reference || std::is_const_v<target>;
    if constexpr (std::is_same_v<std::remove_cv_t<std::remove_pointer_t<bare>>, world>)
        return identity<bad_provider<misuse::takes_world>>();
    else if constexpr (std::is_convertible_v<bare *, const parameter *>)
        return identity<bare>();
    else if constexpr (std::is_convertible_v<bare *, const bundle *>)
        return identity<std::conditional_t<is_input, bundle_provider<bare>,
                                           bad_provider<misuse::bad_bundle>>>();
    else if constexpr (is_input &&
                       (std::is_same_v<bare, entity> || std::is_same_v<bare, keel_entity>))
        return identity<entity_provider>();
    else if constexpr (is_reference)
        return identity<row_provider<target, false>>();
    else if constexpr (std::is_pointer_v<bare>)
        return identity<row_provider<std::remove_pointer_t<bare>, true>>();
    else if constexpr (std::is_same_v<Parameter, target> && stored_size<bare> == 0)
        return identity<row_provider<const bare, false>>();
    else
        return identity<bad_provider<misuse::by_value>>();
}

/* Completing a parameter's type first lets find_provider() see its base class. */
template <class Parameter, bool = is_complete<std::remove_reference_t<Parameter>>>
using provider_of = typename decltype(find_provider<Parameter>())::type;

template <class Provider>
KEEL_FORCE_INLINE_ decltype(auto) argument_from(Provider &provider, size_t row)
{
    if constexpr ((Provider::traits_ & makes_value) != 0) {
        return provider.at_(row);
    } else {
        provider.seek_(row);
        return (provider);
    }
}

template <class Provider, class T> constexpr unsigned accesses_of()
{
    if constexpr ((Provider::traits_ & is_group) != 0)
        return Provider::members::template accesses<T>();
    else
        return std::is_same_v<typename Provider::component_, T> ? Provider::accesses_ : 0;
}

template <class Provider, class All> constexpr unsigned conflicts_of()
{
    if constexpr ((Provider::traits_ & is_group) != 0) {
        return Provider::members::template conflicts<All>();
    } else if constexpr ((Provider::accesses_ & writes_column) != 0) {
        constexpr unsigned all = All::template accesses<typename Provider::component_>();
        return (all % writes_column > 1 ? named_twice : 0U) |
               (all % reads_parent >= reads_anywhere ? looked_up : 0U) |
               (all >= reads_parent ? read_of_parents : 0U);
    } else {
        return 0;
    }
}

template <size_t index, class Provider> struct slot {
    Provider provider;
};

template <class Indices, class... Providers> struct provider_list;

template <size_t... I, class... S>
struct provider_list<std::index_sequence<I...>, S...> : slot<I, S>... {
    static constexpr unsigned traits = (0U | ... | S::traits_) & ~(makes_value | is_group);
    static constexpr misuse first_misuse = first_of(S::misuse_...);

    template <class T> static constexpr unsigned accesses()
    {
        return (0U + ... + accesses_of<S, T>());
    }

    template <class All = provider_list> static constexpr unsigned conflicts()
    {
        return (0U | ... | conflicts_of<S, All>());
    }

    static void declare([[maybe_unused]] declaration &access)
    {
        (S::declare_(access), ...);
    }

    bool open([[maybe_unused]] ctx_ref ref)
    {
        return (slot<I, S>::provider.open_(ref) && ...);
    }

    KEEL_FORCE_INLINE_ void load([[maybe_unused]] chunk_reader &reader) noexcept
    {
        (slot<I, S>::provider.load_(reader), ...);
    }

    template <class Function>
    KEEL_FORCE_INLINE_ decltype(auto) call(Function &function, [[maybe_unused]] size_t row)
    {
        return function(argument_from(slot<I, S>::provider, row)...);
    }

    template <class Bundle> KEEL_FORCE_INLINE_ Bundle make(size_t row)
    {
        return Bundle{{}, argument_from(slot<I, S>::provider, row)...};
    }
};

template <class... Parameters>
using providers = provider_list<std::index_sequence_for<Parameters...>, provider_of<Parameters>...>;

/* ---- Bundles ---- */

struct any_parameter {
    template <class Member> operator Member &() const;
};

/* With its base, a bundle takes one initialiser more than it has members. */
template <class Bundle, size_t count = 13> constexpr size_t count_parameters()
{
    if constexpr (takes<Bundle, any_parameter>(std::make_index_sequence<count + 1>(), 0))
        return count;
    else if constexpr (count > 1)
        return count_parameters<Bundle, count - 1>();
    else
        return 0;
}

#define KEEL_TYPE_OF_BINDING_(unused, name) , decltype(name)
#define KEEL_IF_MEMBERS_(...)                                                          \
    if constexpr (count == KEEL_COUNT_(~, __VA_ARGS__)) {                              \
        [[maybe_unused]] auto &[__VA_ARGS__] = *value;                                 \
        return members_after<void KEEL_MAP_(KEEL_TYPE_OF_BINDING_, ~, __VA_ARGS__)>(); \
    } else

template <class, class... Members> using members_after = identity<providers<Members...>>;

/* Never called: a structured binding is the one way to learn the types of a struct's members. */
template <class Bundle> auto members_of([[maybe_unused]] Bundle *value)
{
    constexpr size_t count = std::is_aggregate_v<Bundle> ? count_parameters<Bundle>() : 0;
    /* clang-format off */
    KEEL_IF_MEMBERS_(a)
    KEEL_IF_MEMBERS_(a, b)
    KEEL_IF_MEMBERS_(a, b, c)
    KEEL_IF_MEMBERS_(a, b, c, d)
    KEEL_IF_MEMBERS_(a, b, c, d, e)
    KEEL_IF_MEMBERS_(a, b, c, d, e, f)
    KEEL_IF_MEMBERS_(a, b, c, d, e, f, g)
    KEEL_IF_MEMBERS_(a, b, c, d, e, f, g, h)
    KEEL_IF_MEMBERS_(a, b, c, d, e, f, g, h, i)
    KEEL_IF_MEMBERS_(a, b, c, d, e, f, g, h, i, j)
    KEEL_IF_MEMBERS_(a, b, c, d, e, f, g, h, i, j, k)
    KEEL_IF_MEMBERS_(a, b, c, d, e, f, g, h, i, j, k, l)
    return identity<providers<bad_provider<misuse::bad_bundle>>>();
    /* clang-format on */
}

#undef KEEL_IF_MEMBERS_
#undef KEEL_TYPE_OF_BINDING_

template <class Bundle> struct bundle_provider : parameter {
    using members = typename decltype(members_of<Bundle>(nullptr))::type;
    static constexpr unsigned traits_ = (members::traits & ~is_filter) | makes_value | is_group;
    static constexpr misuse misuse_ = members::first_misuse;
    members members_;

    static void declare_(declaration &access)
    {
        members::declare(access);
    }
    bool open_(ctx_ref ref)
    {
        return members_.open(ref);
    }
    KEEL_FORCE_INLINE_ void load_(chunk_reader &reader) noexcept
    {
        members_.load(reader);
    }
    KEEL_FORCE_INLINE_ Bundle at_(size_t row)
    {
        return members_.template make<Bundle>(row);
    }
};

/* ---- Functions ---- */

template <class Result, bool constant, bool no_throw, class... Parameters> struct signature {
    using result = Result;
    using all = providers<Parameters...>;
    static constexpr bool is_const = constant, is_noexcept = no_throw;
};

template <class R, bool no_throw, class... P>
signature<R, true, no_throw, P...> read_signature(R (*)(P...) noexcept(no_throw));
template <class R, class F, bool no_throw, class... P>
signature<R, true, no_throw, P...> read_signature(R (F::*)(P...) const noexcept(no_throw));
template <class R, class F, bool no_throw, class... P>
signature<R, false, no_throw, P...> read_signature(R (F::*)(P...) noexcept(no_throw));

template <class Function>
auto find_signature(Function *, int) -> decltype(read_signature(&Function::operator()));
template <class Function> auto find_signature(Function *of, long) -> decltype(read_signature(*of));
signature<void, true, false, bad_provider<misuse::no_signature>> find_signature(const void *, ...);

template <class Function>
using signature_for = decltype(find_signature(static_cast<Function *>(nullptr), 0));

/* Checks the parameters of a function or a view that visits rows. */
template <class All> constexpr misuse misuse_of_rows()
{
    return first_of(All::first_misuse, All::traits & leads ? misuse::none : misuse::no_component,
                    (All::traits & by_row) && (All::traits & by_chunk) ? misuse::rows_and_columns
                                                                       : misuse::none,
                    All::conflicts() & named_twice ? misuse::named_twice : misuse::none);
}

/* Checks the parameters of a function that is called once. */
template <class All> constexpr misuse misuse_of_unsplit()
{
    return first_of(All::first_misuse,
                    All::traits & is_term ? misuse::term_outside_view : misuse::none);
}

template <class All> KEEL_PER_LIBRARY_ const keel_view *view_of()
{
    static const keel_view *const view = register_view(All::declare);
    return KEEL_LIKELY_(view) ? view : register_view(All::declare);
}

} // namespace detail
/** @endcond */
} // namespace keel

#endif
