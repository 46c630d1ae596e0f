/** @file
 * Walking a described type's members, and turning them into a keel_schema. */
#ifndef KEEL_CPP_SCHEMA_HPP
#define KEEL_CPP_SCHEMA_HPP

#include <keel/cpp/describe.hpp>
#include <new>

/** @cond INTERNAL */
namespace keel::detail
{

/* Calls `visit(name, member, shape)` for each member of a struct, and returns the struct's flags.
 */
template <class Visit> unsigned each_member(const type_layout &layout, void *value, Visit visit)
{
    if (layout.describe) {
        description_sink to;
        to.value = value;
        to.user = &visit;
        to.on_field = [](description_sink &from, const char *name, void *member,
                         const type_layout &inner) {
            (*static_cast<Visit *>(from.user))(name, member, inner);
        };
        layout.describe(to);
        return to.flags;
    }
    for (size_t i = 0; layout.schema && i < layout.schema->member_count; i++) {
        const keel_member &member = layout.schema->members[i];
        type_layout nested[KEEL_MAX_DIMENSIONS + 1] = {};
        type_layout *outer = nested;
        outer->scalar = member.scalar;
        outer->size = member.scalar ? KEEL_SCALAR_SIZE(static_cast<size_t>(member.scalar))
                                    : member.schema->size;
        outer->align = alignof(uint64_t); /* A schema gives none, so allow the most padding. */
        outer->schema = member.schema;
        for (size_t k = KEEL_MAX_DIMENSIONS; k-- > 0;) {
            if (!member.lengths[k])
                continue;
            outer[1].size = outer->size * member.lengths[k];
            outer[1].align = outer->align;
            outer[1].element = outer;
            outer++;
        }
        visit(member.name, static_cast<char *>(value) + member.offset, *outer);
    }
    return 0;
}

/* Memory that lasts while a type is being registered. */
class arena
{
  public:
    arena() = default;
    arena(const arena &) = delete;
    arena &operator=(const arena &) = delete;
    ~arena()
    {
        while (last_)
            ::operator delete(std::exchange(last_, *static_cast<void **>(last_)));
    }

    void *take(size_t size, size_t align)
    {
        void *block = ::operator new(sizeof last_ + align + size);
        *static_cast<void **>(block) = std::exchange(last_, block);
        char *start = static_cast<char *>(block) + sizeof last_;
        return std::memset(start + (align - reinterpret_cast<uintptr_t>(start) % align), 0, size);
    }

    template <class T> T *make(size_t count)
    {
        return static_cast<T *>(take(count * sizeof(T), alignof(T)));
    }

  private:
    void *last_ = nullptr;
};

/* What a type contains, at any depth. */
struct type_contents {
    bool sequences = false, entities = false;
    bool unlisted = false; /* A gap between a struct's fields that padding does not explain. */

    struct chain {
        const type_layout *layout;
        const chain *outer;
    };

    void add(const type_layout &layout, arena &memory, const chain *outer = nullptr)
    {
        sequences |= layout.resize != nullptr;
        entities |= layout.scalar == KEEL_SCALAR_ENTITY;
        for (const chain *seen = outer; seen; seen = seen->outer)
            if (seen->layout == &layout)
                return;
        const chain here = {&layout, outer};
        if (layout.element)
            add(*layout.element, memory, &here);
        else if (!layout.scalar)
            add_members(layout, memory, here);
    }

    void add_members(const type_layout &layout, arena &memory, const chain &here)
    {
        /* No object is constructed. A buffer of the struct's size stands in for one, and the bytes
         * of each member are marked in it, with any padding that may come before the member. */
        char *marks = static_cast<char *>(memory.take(layout.size, layout.align));
        size_t end = 0;
        const unsigned flags =
            each_member(layout, marks, [&](const char *, void *member, const type_layout &inner) {
                add(inner, memory, &here);
                const auto offset = static_cast<size_t>(static_cast<char *>(member) - marks);
                const size_t padding = offset < inner.align ? offset : inner.align - 1;
                std::memset(marks + offset - padding, 1, padding + inner.size);
                end = offset + inner.size > end ? offset + inner.size : end;
            });
        if (layout.describe && !(flags & KEEL_TYPE_PARTIAL))
            unlisted |= std::memchr(marks, 0, end) ||
                        (layout.size > 1 && layout.size - end >= layout.align);
    }
};

/* Whether all of a member lies within its struct's own bytes. */
inline bool is_flat(const type_layout &layout, arena &memory)
{
    type_contents found;
    found.add(layout, memory);
    return !found.sequences;
}

inline const keel_schema *schema_of(const type_layout &layout, arena &memory);

/* False if the member has no field to list, or more dimensions than a keel_member. */
inline bool list_member(const type_layout &layout, arena &memory, keel_member &member)
{
    const type_layout *inner = &layout;
    size_t dimensions = 0;
    for (; inner->element && dimensions < KEEL_MAX_DIMENSIONS; inner = inner->element)
        member.lengths[dimensions++] = inner->size / inner->element->size;
    member.scalar = inner->scalar;
    member.schema = inner->element ? nullptr : schema_of(*inner, memory);
    return member.scalar || member.schema;
}

/* The labels of an enum, or the flat members of a struct. Null if there are none. */
inline const keel_schema *schema_of(const type_layout &layout, arena &memory)
{
    if (!layout.describe)
        return layout.schema;
    auto *schema = memory.make<keel_schema>(1);
    schema->struct_size = sizeof *schema;
    schema->size = layout.size;
    if (layout.scalar) {
        description_sink to;
        to.user = schema;
        to.on_label = [](description_sink &from, const char *name, int64_t number) {
            const size_t index = static_cast<keel_schema *>(from.user)->label_count++;
            if (from.value)
                static_cast<keel_enum_label *>(from.value)[index] = {name, number};
        };
        layout.describe(to);
        auto *labels = memory.make<keel_enum_label>(std::exchange(schema->label_count, 0));
        schema->labels = labels;
        to.value = labels;
        layout.describe(to);
        return schema->label_count ? schema : nullptr;
    }
    char *value = static_cast<char *>(memory.take(layout.size, layout.align));
    size_t count = 0;
    each_member(layout, value, [&](const char *, void *, const type_layout &) { count++; });
    auto *members = memory.make<keel_member>(count);
    schema->members = members;
    each_member(layout, value, [&](const char *name, void *place, const type_layout &inner) {
        keel_member member = {};
        member.name = name;
        member.offset = static_cast<size_t>(static_cast<char *>(place) - value);
        if (is_flat(inner, memory) && list_member(inner, memory, member))
            members[schema->member_count++] = member;
    });
    return schema->member_count ? schema : nullptr;
}

} // namespace keel::detail
/** @endcond */

#endif
