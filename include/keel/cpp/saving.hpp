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

/* Keeps a damaged file from overflowing the stack, through a type that holds its own kind. */
constexpr unsigned most_saved_depth = 256;

inline span<char> items_of(const shape &list, void *value)
{
    return list.items ? list.items(value)
                      : span<char>(static_cast<char *>(value), list.size / list.element->size);
}

/* Calls `visit(label, is_the_value)` for each label of an enum. */
template <class Visit> void each_label(const shape &form, const void *value, Visit visit)
{
    auto compare = [&](const char *name, int64_t number) {
        visit(name, !std::memcmp(&number, value, form.size));
    };
    if (form.describe) {
        listener to;
        to.user = &compare;
        to.on_label = [](listener &from, const char *name, int64_t number) {
            (*static_cast<decltype(compare) *>(from.user))(name, number);
        };
        form.describe(to);
    }
    for (size_t i = 0; form.schema && i < form.schema->label_count; i++)
        compare(form.schema->labels[i].name, form.schema->labels[i].value);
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

    void save_list(const shape &form, void *value, unsigned depth)
    {
        const shape &element = *form.element;
        const span<char> items = items_of(form, value);
        uint64_t count = items.size();
        if (!form.items && element.scalar == KEEL_SCALAR_CHAR)
            if (const void *zero = std::memchr(value, 0, form.size))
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

    void save(const shape &form, void *value, unsigned depth)
    {
        if (status != KEEL_OK)
            return;
        if (depth == most_saved_depth) {
            status = keel_error_set(KEEL_ERROR_LIMIT, "a value nests more than %u deep", depth);
        } else if (form.scalar) {
            bool labelled = false;
            each_label(form, value, [&](const char *name, bool is_the_value) {
                if (!is_the_value || std::exchange(labelled, true))
                    return;
                put_byte(saved_label);
                put(name, std::strlen(name) + 1);
            });
            put_byte(form.scalar);
            put(value, form.size);
        } else if (form.element) {
            save_list(form, value, depth);
        } else {
            put_byte(saved_struct);
            each_member(form, value, [&](const char *name, void *member, const shape &inner) {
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
    const unsigned size = KEEL_SCALAR_SIZE(from);
    const unsigned kind = from - size;
    const unsigned new_kind = to - KEEL_SCALAR_SIZE(to);
    if (size >= KEEL_SCALAR_SIZE(to) || !size || (size & (size - 1)))
        return from == to;
    return to == KEEL_SCALAR_F64 && from == KEEL_SCALAR_F32
               ? true
               : (kind == 0x30 || kind == 0x40) &&
                     (new_kind == kind || new_kind == 0x30 || new_kind == 0x50);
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

    void load_scalars(unsigned saved, const shape &form, char *values, size_t count)
    {
        if (!form.scalar || !widens(saved, form.scalar))
            return refuse_change();
        const size_t size = KEEL_SCALAR_SIZE(saved);
        const char *bytes = take(count, size);
        for (size_t i = 0; bytes && saved == KEEL_SCALAR_BOOL && i < count; i++)
            if (bytes[i] & ~1)
                return refuse(KEEL_ERROR_FORMAT, "is no bool");
        if (bytes && count && size == form.size)
            std::memcpy(values, bytes, count * size);
        for (size_t i = 0; bytes && size != form.size && i < count; i++)
            widen(saved, bytes + i * size, form.scalar, values + i * form.size);
    }

    void load_labelled(const shape &form, void *value)
    {
        const char *saved = take_name();
        load_scalars(take_byte(), form, static_cast<char *>(value), 1);
        if (status == KEEL_OK)
            each_label(form, value, [&](const char *name, bool is_the_value) {
                if (!is_the_value && !std::strcmp(name, saved))
                    refuse(KEEL_ERROR_TYPE, "has a label that now has another number");
            });
    }

    void load_list(const shape &form, void *value, unsigned depth)
    {
        uint64_t count = 0;
        if (const char *bytes = take(1, sizeof count))
            std::memcpy(&count, bytes, sizeof count);
        const unsigned saved = take_byte();
        if (count > left)
            refuse(KEEL_ERROR_FORMAT, "is cut short");
        if (status != KEEL_OK)
            return;
        const shape &element = *form.element;
        if (form.resize)
            form.resize(value, static_cast<size_t>(count));
        else if (element.scalar == KEEL_SCALAR_CHAR)
            std::memset(value, 0, form.size);
        const span<char> items = items_of(form, value);
        if (count > items.size())
            return refuse_change();
        if (saved)
            return load_scalars(saved, element, items.data(), static_cast<size_t>(count));
        for (size_t i = 0; i < count && status == KEEL_OK; i++)
            load(element, items.data() + i * element.size, depth + 1);
    }

    void load_struct(const shape &form, void *value, unsigned depth)
    {
        while (status == KEEL_OK) {
            const char *name = take_name();
            if (!name || !*name)
                return;
            field = name;
            bool known = false;
            each_member(form, value, [&](const char *own, void *member, const shape &inner) {
                if (known || std::strcmp(own, name) != 0)
                    return;
                known = true;
                load(inner, member, depth + 1);
            });
            if (!known)
                refuse(KEEL_ERROR_TYPE, "is no longer listed");
        }
    }

    void load(const shape &form, void *value, unsigned depth)
    {
        const unsigned saved = take_byte();
        if (depth == most_saved_depth)
            refuse(KEEL_ERROR_FORMAT, "nests too deep");
        else if (saved == saved_list && form.element)
            load_list(form, value, depth);
        else if (saved == saved_struct && !form.element && !form.scalar)
            load_struct(form, value, depth);
        else if (saved == saved_label)
            load_labelled(form, value);
        else
            load_scalars(saved, form, static_cast<char *>(value), 1);
    }
};

/* Keel finds the entities of flat members by their fields, and asks only for the others. */
struct entity_finder {
    keel_entity_visit_fn visit;
    void *visitor;

    /* Walks the type alone, so it ends for one that holds its own kind. */
    static bool has_sequence(const shape &form, void *value)
    {
        if (form.element)
            return form.resize || has_sequence(*form.element, value);
        bool found = false;
        if (!form.scalar)
            each_member(form, value, [&](const char *, void *member, const shape &inner) {
                found = found || has_sequence(inner, member);
            });
        return found;
    }

    void find(const shape &form, void *value, bool is_top) const
    {
        if (form.scalar == KEEL_SCALAR_ENTITY) {
            visit(visitor, static_cast<keel_entity *>(value));
        } else if (form.element) {
            const shape &element = *form.element;
            const bool may_hold = !element.scalar || element.scalar == KEEL_SCALAR_ENTITY;
            const span<char> items = items_of(form, value);
            for (size_t i = 0; may_hold && i < items.size(); i++)
                find(element, items.data() + i * element.size, false);
        } else if (!form.scalar) {
            each_member(form, value, [&](const char *, void *member, const shape &inner) {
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
    to.save(shape_of<T>, const_cast<void *>(value), 0);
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
        from.load(shape_of<T>, __builtin_addressof(value), 0);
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
    entity_finder{visit, visitor}.find(shape_of<T>, value, true);
}

} // namespace keel::detail
/** @endcond */

#endif
