/** @file
 * The save, load and visit hooks of a described type that owns memory. The manual's page on C++
 * gives the bytes. */
#ifndef KEEL_CPP_SAVING_HPP
#define KEEL_CPP_SAVING_HPP

#include <keel/cpp/schema.hpp>

/** @cond INTERNAL */
namespace keel::detail
{

/* A value starts with one of these, or with its keel_scalar. */
enum : unsigned char {
    saved_list = 1,
    saved_struct = 2,
    saved_label = 3
};

/* Keeps a damaged file from overflowing the stack through a recursive type. */
constexpr unsigned max_saved_depth = 256;

inline span<char> items_of(const type_layout &list, void *value)
{
    return list.items ? list.items(value)
                      : span<char>(static_cast<char *>(value), list.size / list.element->size);
}

/* Calls `visit(label, is_the_value)` for each label of an enum. */
template <class Visit> void each_label(const type_layout &layout, const void *value, Visit visit)
{
    auto compare = [&](const char *name, int64_t number) {
        visit(name, !std::memcmp(&number, value, layout.size));
    };
    if (layout.describe) {
        description_sink to;
        to.user = &compare;
        to.on_label = [](description_sink &from, const char *name, int64_t number) {
            (*static_cast<decltype(compare) *>(from.user))(name, number);
        };
        layout.describe(to);
    }
    for (size_t i = 0; layout.schema && i < layout.schema->label_count; i++)
        compare(layout.schema->labels[i].name, layout.schema->labels[i].value);
}

struct saver {
    keel_write_fn write;
    void *sink;
    keel_status status = KEEL_OK;

    void put(const void *bytes, size_t size)
    {
        if (status == KEEL_OK && size)
            status = write(sink, bytes, size);
    }

    void put_byte(unsigned value)
    {
        const auto byte = static_cast<unsigned char>(value);
        put(&byte, 1);
    }

    void save_list(const type_layout &layout, void *value, unsigned depth)
    {
        const type_layout &element = *layout.element;
        const span<char> items = items_of(layout, value);
        uint64_t count = items.size();
        if (!layout.items && element.scalar == KEEL_SCALAR_CHAR)
            if (const void *zero = std::memchr(value, 0, layout.size))
                count = static_cast<size_t>(static_cast<const char *>(zero) - items.data());
        put_byte(saved_list);
        put(&count, sizeof count);
        const bool bare = element.scalar && !element.describe && !element.schema;
        put_byte(bare ? element.scalar : KEEL_SCALAR_NONE);
        if (bare)
            return put(items.data(), static_cast<size_t>(count) * element.size);
        for (size_t i = 0; i < count; i++)
            save(element, items.data() + i * element.size, depth + 1);
    }

    void save(const type_layout &layout, void *value, unsigned depth)
    {
        if (status != KEEL_OK)
            return;
        if (depth == max_saved_depth) {
            status = keel_error_set(KEEL_ERROR_LIMIT, "a value nests more than %u deep", depth);
        } else if (layout.scalar) {
            bool labelled = false;
            each_label(layout, value, [&](const char *name, bool is_the_value) {
                if (!is_the_value || std::exchange(labelled, true))
                    return;
                put_byte(saved_label);
                put(name, std::strlen(name) + 1);
            });
            put_byte(layout.scalar);
            put(value, layout.size);
        } else if (layout.element) {
            save_list(layout, value, depth);
        } else {
            put_byte(saved_struct);
            each_member(layout, value,
                        [&](const char *name, void *member, const type_layout &inner) {
                            put(name, std::strlen(name) + 1);
                            save(inner, member, depth + 1);
                        });
            put_byte(0);
        }
    }
};

/* Whether scalar `to` holds every value of scalar `from`. */
inline bool widens(unsigned from, unsigned to) noexcept
{
    /* A keel_scalar is its kind plus its size. */
    constexpr unsigned is_signed = KEEL_SCALAR_I8 - 1;
    constexpr unsigned is_unsigned = KEEL_SCALAR_U8 - 1;
    constexpr unsigned is_real = KEEL_SCALAR_F32 - 4;
    const unsigned size = KEEL_SCALAR_SIZE(from);
    const unsigned kind = from - size;
    const unsigned new_kind = to - KEEL_SCALAR_SIZE(to);
    if (size >= KEEL_SCALAR_SIZE(to) || !size || (size & (size - 1)))
        return from == to;
    if (kind == is_signed || kind == is_unsigned)
        return new_kind == kind || new_kind == is_signed || new_kind == is_real;
    return from == KEEL_SCALAR_F32 && to == KEEL_SCALAR_F64;
}

/* Every supported platform is little-endian, as the files are. */
inline void widen(unsigned from, const char *saved, unsigned to, void *value) noexcept
{
    const unsigned size = KEEL_SCALAR_SIZE(from);
    int64_t whole = from < KEEL_SCALAR_U8 && (saved[size - 1] & 0x80) ? -1 : 0;
    std::memcpy(&whole, saved, size);
    auto single = static_cast<float>(whole);
    if (from == KEEL_SCALAR_F32)
        std::memcpy(&single, saved, size);
    const double real =
        from == KEEL_SCALAR_F32 ? static_cast<double>(single) : static_cast<double>(whole);
    if (to == KEEL_SCALAR_F32)
        std::memcpy(value, &single, sizeof single);
    else if (to == KEEL_SCALAR_F64)
        std::memcpy(value, &real, sizeof real);
    else
        std::memcpy(value, &whole, KEEL_SCALAR_SIZE(to));
}

struct loader {
    const char *next;
    size_t left;
    keel_status status = KEEL_OK;
    const char *field = "";

    void refuse(keel_status reason, const char *fault)
    {
        if (status == KEEL_OK)
            status = keel_error_set(reason, "its saved field '%.255s' %s", field, fault);
    }

    const char *take(uint64_t count, size_t size)
    {
        if (count > left / size)
            refuse(KEEL_ERROR_FORMAT, "is cut short");
        if (status != KEEL_OK)
            return nullptr;
        const size_t bytes = static_cast<size_t>(count) * size;
        left -= bytes;
        return std::exchange(next, next + bytes);
    }

    unsigned take_byte()
    {
        const char *byte = take(1, 1);
        return byte ? static_cast<unsigned char>(*byte) : 0U;
    }

    const char *take_name()
    {
        const auto *zero = static_cast<const char *>(std::memchr(next, 0, left));
        return take(zero ? static_cast<size_t>(zero - next) + 1 : left + 1, 1);
    }

    void refuse_change()
    {
        refuse(KEEL_ERROR_TYPE, "has changed in a way that loses values");
    }

    void load_scalars(unsigned saved, const type_layout &layout, char *values, size_t count)
    {
        if (!layout.scalar || !widens(saved, layout.scalar))
            return refuse_change();
        const size_t size = KEEL_SCALAR_SIZE(saved);
        const char *bytes = take(count, size);
        for (size_t i = 0; bytes && saved == KEEL_SCALAR_BOOL && i < count; i++)
            if (bytes[i] & ~1)
                return refuse(KEEL_ERROR_FORMAT, "is not a valid bool");
        if (bytes && count && size == layout.size)
            std::memcpy(values, bytes, count * size);
        for (size_t i = 0; bytes && size != layout.size && i < count; i++)
            widen(saved, bytes + i * size, layout.scalar, values + i * layout.size);
    }

    void load_labelled(const type_layout &layout, void *value)
    {
        const char *saved = take_name();
        load_scalars(take_byte(), layout, static_cast<char *>(value), 1);
        if (status == KEEL_OK)
            each_label(layout, value, [&](const char *name, bool is_the_value) {
                if (!is_the_value && !std::strcmp(name, saved))
                    refuse(KEEL_ERROR_TYPE, "has a label that now has another number");
            });
    }

    void load_list(const type_layout &layout, void *value, unsigned depth)
    {
        uint64_t count = 0;
        if (const char *bytes = take(1, sizeof count))
            std::memcpy(&count, bytes, sizeof count);
        const unsigned saved = take_byte();
        if (count > left)
            refuse(KEEL_ERROR_FORMAT, "is cut short");
        if (status != KEEL_OK)
            return;
        const type_layout &element = *layout.element;
        if (layout.resize)
            layout.resize(value, static_cast<size_t>(count));
        else if (element.scalar == KEEL_SCALAR_CHAR)
            std::memset(value, 0, layout.size);
        const span<char> items = items_of(layout, value);
        if (count > items.size())
            return refuse_change();
        if (saved)
            return load_scalars(saved, element, items.data(), static_cast<size_t>(count));
        for (size_t i = 0; i < count && status == KEEL_OK; i++)
            load(element, items.data() + i * element.size, depth + 1);
    }

    void load_struct(const type_layout &layout, void *value, unsigned depth)
    {
        while (status == KEEL_OK) {
            const char *name = take_name();
            if (!name || !*name)
                return;
            field = name;
            bool known = false;
            each_member(layout, value,
                        [&](const char *own, void *member, const type_layout &inner) {
                            if (known || std::strcmp(own, name) != 0)
                                return;
                            known = true;
                            load(inner, member, depth + 1);
                        });
            if (!known)
                refuse(KEEL_ERROR_TYPE, "is no longer listed");
        }
    }

    void load(const type_layout &layout, void *value, unsigned depth)
    {
        const unsigned saved = take_byte();
        if (depth == max_saved_depth)
            refuse(KEEL_ERROR_FORMAT, "nests too deep");
        else if (saved == saved_list && layout.element)
            load_list(layout, value, depth);
        else if (saved == saved_struct && !layout.element && !layout.scalar)
            load_struct(layout, value, depth);
        else if (saved == saved_label)
            load_labelled(layout, value);
        else
            load_scalars(saved, layout, static_cast<char *>(value), 1);
    }
};

/* Visits the entity handles inside a value's vectors. Keel finds those of the other members by
 * their fields. */
struct entity_finder {
    keel_entity_visit_fn visit;
    void *visitor;

    /* Looks at the type and not at the elements, so it ends even for a recursive type. */
    static bool has_sequence(const type_layout &layout, void *value)
    {
        if (layout.element)
            return layout.resize || has_sequence(*layout.element, value);
        bool found = false;
        if (!layout.scalar)
            each_member(layout, value, [&](const char *, void *member, const type_layout &inner) {
                found = found || has_sequence(inner, member);
            });
        return found;
    }

    void find(const type_layout &layout, void *value, bool is_top) const
    {
        if (layout.scalar == KEEL_SCALAR_ENTITY) {
            visit(visitor, static_cast<keel_entity *>(value));
        } else if (layout.element) {
            const type_layout &element = *layout.element;
            const bool may_hold = !element.scalar || element.scalar == KEEL_SCALAR_ENTITY;
            const span<char> items = items_of(layout, value);
            for (size_t i = 0; may_hold && i < items.size(); i++)
                find(element, items.data() + i * element.size, false);
        } else if (!layout.scalar) {
            each_member(layout, value, [&](const char *, void *member, const type_layout &inner) {
                if (!is_top || has_sequence(inner, member))
                    find(inner, member, false);
            });
        }
    }
};

template <class T>
keel_status save_hook(void *, const void *value, keel_write_fn write, void *sink) noexcept
{
    saver to = {write, sink};
    to.save(layout_of<T>, const_cast<void *>(value), 0);
    return to.status;
}

inline keel_status refuse_to_save(void *, const void *, keel_write_fn, void *) noexcept
{
    return keel_error_set(KEEL_ERROR_TYPE, "%s",
                          "it has members that would be lost: list them as fields, or give their "
                          "struct the flag KEEL_TYPE_PARTIAL");
}

template <class T>
keel_status load_hook(void *, void *place, const void *bytes, size_t size) noexcept
{
    loader from = {static_cast<const char *>(bytes), size};
    KEEL_TRY_
    {
        T value = T();
        from.load(layout_of<T>, __builtin_addressof(value), 0);
        if (from.left)
            from.refuse(KEEL_ERROR_FORMAT, "has bytes after it");
        if (from.status == KEEL_OK)
            ::new (place) T(std::move(value));
    }
    KEEL_CATCH_
    {
        return fail_hook();
    }
    return from.status;
}

template <class T>
void visit_hook(void *, void *value, keel_entity_visit_fn visit, void *visitor) noexcept
{
    entity_finder{visit, visitor}.find(layout_of<T>, value, true);
}

} // namespace keel::detail
/** @endcond */

#endif
