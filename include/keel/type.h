/** @file
 * Entities' handles, and the types that a world stores.
 *
 * A type is its name: the same name in another file or shared library is the same type, and the
 * same name with another layout is an error. */
#ifndef KEEL_TYPE_H
#define KEEL_TYPE_H

#include <keel/detail/members.h>
#include <keel/macros.h>

KEEL_BEGIN_C_

#define KEEL_MAX_TYPES 65535         /**< Types in one process. */
#define KEEL_MAX_TYPE_SIZE (1 << 24) /**< Bytes in one value. */
#define KEEL_MAX_TYPE_ALIGN 4096     /**< A type's alignment. */
#define KEEL_MAX_FIELDS 1024         /**< Fields listed for one type; 64 through the macros. */
#define KEEL_MAX_SCHEMA_FIELDS 16384 /**< Fields that one type's schema flattens to. */
#define KEEL_MAX_SCHEMA_DEPTH 16     /**< Schemas within each other. */
#define KEEL_MAX_DIMENSIONS 3        /**< Of one member. */
#define KEEL_MAX_ENUM_LABELS 4096    /**< Of one enum; 64 through the macros. */

/** A handle to an entity of one world. Zero is null. A handle never reaches a later entity. */
typedef struct keel_entity {
    uint64_t bits; /**< Equal for the same entity. The low half is an index, reused after death. */
} keel_entity;

/** The null entity. It is also where a world keeps its uniques. */
#define KEEL_NO_ENTITY KEEL_MAKE_(keel_entity, 0)

/** What a field is made of. */
typedef enum keel_scalar {
    KEEL_SCALAR_NONE = 0,     /**< Not a scalar. */
    KEEL_SCALAR_BOOL = 0x11,  /**< `bool` */
    KEEL_SCALAR_CHAR = 0x21,  /**< `char`. An array of them is text, which ends at a zero byte. */
    KEEL_SCALAR_I8 = 0x31,    /**< `int8_t` */
    KEEL_SCALAR_I16 = 0x32,   /**< `int16_t` */
    KEEL_SCALAR_I32 = 0x34,   /**< `int32_t` */
    KEEL_SCALAR_I64 = 0x38,   /**< `int64_t` */
    KEEL_SCALAR_U8 = 0x41,    /**< `uint8_t` */
    KEEL_SCALAR_U16 = 0x42,   /**< `uint16_t` */
    KEEL_SCALAR_U32 = 0x44,   /**< `uint32_t` */
    KEEL_SCALAR_U64 = 0x48,   /**< `uint64_t` */
    KEEL_SCALAR_F32 = 0x54,   /**< `float` */
    KEEL_SCALAR_F64 = 0x58,   /**< `double` */
    KEEL_SCALAR_ENTITY = 0x68 /**< keel_entity */
} keel_scalar;

/** The size of a keel_scalar in bytes. */
#define KEEL_SCALAR_SIZE(scalar) (15U & (scalar))

/** One member of a type. Hashes, files, CSV, indexes and the patching of handles go by fields. */
typedef struct keel_field {
    const char *name;   /**< Unique in its type. */
    keel_scalar scalar; /**< What it is made of. */
    size_t offset;      /**< Bytes from the start of the value. */
    size_t count;       /**< Elements, for an array; 0 means 1. */
} keel_field;

/** A word for one value of an enum. */
typedef struct keel_enum_label {
    const char *name; /**< Unique in its enum, and not a whole number. */
    int64_t value;    /**< It must fit each member that has the label. Two labels may share one. */
} keel_enum_label;

/** One member of a struct that a keel_schema describes. */
typedef struct keel_member {
    const char *name;   /**< Unique in its struct. It may be a path, such as `corner.x`. */
    keel_scalar scalar; /**< What it or its elements are; KEEL_SCALAR_NONE for a struct. */
    size_t offset;      /**< Bytes from the start of its struct. */
    /** The dimensions of an array, outermost first. Zeros are passed over. */
    size_t lengths[KEEL_MAX_DIMENSIONS];
    const struct keel_schema *schema; /**< A struct's members or an integer's labels, or null. */
} keel_member;

/** Describes a struct by its members, or an enum by its labels, for any number of types to use.
 *
 * Registering a type flattens its schema to fields that are named by their paths. Only the last
 * dimension of an array of scalars stays within one field: `Vec3 at[2]` gives the six fields
 * `at[0].x` to `at[1].z`, and `float m[4][4]` gives `m[0]` to `m[3]`, with four elements each. */
typedef struct keel_schema {
    size_t struct_size;            /**< As in every descriptor. */
    size_t size;                   /**< Of a struct that is a member: its `sizeof`. */
    const keel_member *members;    /**< Of a struct, in any order. They may not overlap. */
    size_t member_count;           /**< How many. */
    const keel_enum_label *labels; /**< Of an enum. The first label of a value is the one shown. */
    size_t label_count;            /**< How many. */
} keel_schema;

/** How a world holds a type. */
typedef enum keel_role {
    KEEL_ROLE_COMPONENT = 0, /**< A value per entity that has it. Size 0 makes a tag. */
    KEEL_ROLE_UNIQUE = 1,    /**< At most one value per world. */
    KEEL_ROLE_EVENT = 2,     /**< A channel of values from emitters to readers. */
    KEEL_ROLE_REDUCTION = 3, /**< A unique that systems add to, and that starts afresh each run. */
    KEEL_ROLE_DERIVED = 4,   /**< A value per entity that is computed when read. */
    KEEL_ROLE_LINK = 5       /**< A value per linked pair of entities. It is always managed. */
} keel_role;

/** Bits of keel_type::flags. */
typedef enum keel_type_flag {
    /** It has no padding, pointer or entity, so its bytes can stand in for fields. */
    KEEL_TYPE_PLAIN = 1,
    /** It belongs to this process (a camera, a GPU handle): hashes and snapshots leave it out. */
    KEEL_TYPE_LOCAL = 2,
    /** Only Keel's own functions change it, as with keel_node. */
    KEEL_TYPE_MANAGED = 4,
    /** Its members that are not fields, such as a cache, are left out of hashes, files and packs on
     * purpose. Without this, a strict world refuses to lose them. */
    KEEL_TYPE_PARTIAL = 16,
    /** An entity that has this component, usually a tag, is in no view, query, index or grid
     * that does not name it. It cannot be local. A system that edits it runs alone. */
    KEEL_TYPE_HIDES = 32,
    /** It holds entities that are not fields, as in a dynamic array, and has the hook
     * keel_hooks_desc::visit_entities for them. If it is aligned to more than 8 bytes, it may have
     * at most 1,024, aligned to at most 64. */
    KEEL_TYPE_HOLDS_ENTITIES = 128,
    /** Of a link type: a source has at most one target. */
    KEEL_LINK_ONE_TARGET = 0x100,
    /** Of a link type: a target has at most one source. */
    KEEL_LINK_ONE_SOURCE = 0x200,
    /** Of a link type: each end is both a source and a target, so the other flags hold for both. */
    KEEL_LINK_SYMMETRIC = 0x400,
    /** Of a link type: despawning or stripping a source despawns its targets. */
    KEEL_LINK_TARGET_DIES = 0x800,
    /** Of a link type: despawning or stripping a target despawns its sources. */
    KEEL_LINK_SOURCE_DIES = 0x1000
} keel_type_flag;

/** Describes a type. The macros below make one; so can a program, at run time. */
typedef struct keel_type {
    size_t struct_size; /**< As in every descriptor. */
    uint32_t id;        /**< Leave it 0. It is set in what keel_type_register() returns. */
    keel_role role;     /**< How a world holds it. */
    const char *name;   /**< What identifies it. */
    size_t size;        /**< Bytes; a multiple of `align`. */
    size_t align;       /**< A power of two; 0 means the largest, to 16, that divides `size`. */
    unsigned flags;     /**< keel_type_flag bits. */
    keel_scalar scalar; /**< Set if the type is one scalar: it gets a field named `value`. */
    const keel_field *fields;           /**< Its members, in any order. They may not overlap. */
    size_t field_count;                 /**< How many. */
    const struct keel_formula *formula; /**< Of a derived type; otherwise null. */
    /** Optional. Its members, in place of `fields`; or its labels, if it is one integer. */
    const keel_schema *schema;
    /** Optional. Hooks that it has in every world and snapshot: any but `on_insert`, `on_remove`
     * and `resource`. Keel copies them from the first declaration, and their code must stay loaded
     * until keel_reload() replaces it. A later declaration has the same kinds of hook or none;
     * `construct` alone may come late. */
    const struct keel_hooks_desc *hooks;
} keel_type;

/** Registers a type, or finds it registered. Returns Keel's own copy, which lasts as long as the
 * process unless keel_reload() replaces it, or null. Every function accepts an unregistered
 * keel_type too, but then looks it up by name on each call. Any thread. */
KEEL_API const keel_type *keel_type_register(const keel_type *type);

/** The registered type of this name, or null. Any thread. */
KEEL_API const keel_type *keel_type_find(const char *name);

/** A value with its type, on its way into a world. A call that fails leaves it as it was. One that
 * works takes its bytes and what they own; or, if the type has keel_hooks_desc::move, moves from
 * it, so it must not be a constant, and the caller still destroys it. */
typedef struct keel_value {
    const keel_type *type; /**< Its type. */
    const void *data;      /**< Its bytes, or null for the type's default. */
} keel_value;

KEEL_END_C_

/** `KEEL_COMPONENT(Position, x, y);` declares a component type, at file scope or in a header.
 *
 * The members after the name are optional and become its fields: scalars, enums, entities, arrays
 * of up to three dimensions, and paths such as `corner.x`. A struct, or an enum with labels, has
 * its declared type before it: `KEEL_COMPONENT(Cart, (Vec3)at, (Wheel)wheels, (Gait)gait, load);`.
 * A typedef of one scalar needs no members, nor does a type that KEEL_STRUCT() or KEEL_ENUM() has
 * declared. */
#define KEEL_COMPONENT(...) \
    KEEL_DECLARE_(KEEL_ROLE_COMPONENT, 0, KEEL_NULL_, KEEL_NULL_, __VA_ARGS__)

/** `KEEL_STRUCT(Vec3, x, y, z);` declares a struct that other types may have as a member. It is
 * written like KEEL_COMPONENT(), whose types may be members too, and registers nothing. */
#define KEEL_STRUCT(...) KEEL_STRUCT_(__VA_ARGS__) KEEL_SEMICOLON_

/** `KEEL_ENUM(Gait, WALK, TROT);` labels the values of an enum, or of a typedef of an integer, with
 * the names of these constants. `("walk")WALK` chooses another word, and `Gait::Walk` gives `Walk`.
 * A member that has the labels may be any integer that they fit. */
#define KEEL_ENUM(...) KEEL_ENUM_(__VA_ARGS__) KEEL_SEMICOLON_

/** The `const keel_schema *` of an enum or struct that was declared with labels or members. */
#define KEEL_SCHEMA(Type) (&KEEL_PASTE_(keel_schema_of_, Type))

/** Declares a type of which a world has one value. See KEEL_COMPONENT(). */
#define KEEL_UNIQUE(...) KEEL_DECLARE_(KEEL_ROLE_UNIQUE, 0, KEEL_NULL_, KEEL_NULL_, __VA_ARGS__)

/** Declares an event type. See KEEL_COMPONENT(). */
#define KEEL_EVENT(...) KEEL_DECLARE_(KEEL_ROLE_EVENT, 0, KEEL_NULL_, KEEL_NULL_, __VA_ARGS__)

/** Declares a reduction: the sum of its fields, unless keel_hooks_desc::combine says otherwise. */
#define KEEL_REDUCTION(...) \
    KEEL_DECLARE_(KEEL_ROLE_REDUCTION, 0, KEEL_NULL_, KEEL_NULL_, __VA_ARGS__)

/** `KEEL_TAG(Frozen);` declares a component with no value. It needs no typedef. */
#define KEEL_TAG(Type)                                                                            \
    typedef struct Type Type;                                                                     \
    KEEL_DEFINE_TYPE_(Type, #Type, KEEL_ROLE_COMPONENT, 0, 1, 0, KEEL_SCALAR_NONE, KEEL_NULL_, 0, \
                      KEEL_NULL_)

/** `KEEL_HIDING_TAG(Asleep);` declares a tag with KEEL_TYPE_HIDES. */
#define KEEL_HIDING_TAG(Type)                                                                    \
    typedef struct Type Type;                                                                    \
    KEEL_DEFINE_TYPE_(Type, #Type, KEEL_ROLE_COMPONENT, 0, 1, KEEL_TYPE_HIDES, KEEL_SCALAR_NONE, \
                      KEEL_NULL_, 0, KEEL_NULL_)

/** `KEEL_SIGNAL(Recovery);` declares an event type with no value. It needs no typedef. */
#define KEEL_SIGNAL(Type)                                                                     \
    typedef struct Type Type;                                                                 \
    KEEL_DEFINE_TYPE_(Type, #Type, KEEL_ROLE_EVENT, 0, 1, 0, KEEL_SCALAR_NONE, KEEL_NULL_, 0, \
                      KEEL_NULL_)

/** `KEEL_DECLARE(KEEL_ROLE_UNIQUE, KEEL_TYPE_LOCAL, Camera);` is the general form, with flags. */
#define KEEL_DECLARE(role, flags, ...) \
    KEEL_DECLARE_(role, flags, KEEL_NULL_, KEEL_NULL_, __VA_ARGS__)

/** KEEL_DECLARE() for a type with hooks of its own. `hooks` is the address of a static
 * keel_hooks_desc, which has its `struct_size` set. */
#define KEEL_DECLARE_WITH_HOOKS(role, flags, hooks, ...) \
    KEEL_DECLARE_(role, flags, KEEL_NULL_, hooks, __VA_ARGS__)

/** In C++, the macros above warn of a type that is not trivially copyable and has no hooks of its
 * own. `KEEL_MOVES_AS_BYTES(Type);` before them says that moving its bytes is meant. */
#define KEEL_MOVES_AS_BYTES(Type) KEEL_MOVES_AS_BYTES_(Type) KEEL_SEMICOLON_

/** The `const keel_type *` of a declared type. Each file has a descriptor of its own, and Keel
 * returns its own copy, so compare types by their `name` and not by their address. */
#define KEEL_TYPE(Type) (&KEEL_PASTE_(keel_type_of_, Type))

/** `KEEL_TYPES(Position, Velocity)`: a list of types, ended by null. */
#define KEEL_TYPES(...) \
    KEEL_LIST_(const keel_type *, KEEL_MAP_(KEEL_TYPE_ITEM_, ~, __VA_ARGS__) KEEL_NULL_)

/** `KEEL_VALUE(Position, 1, 2)` is a keel_value from an initialiser list. With no list it is the
 * type's default, which suits tags. */
#define KEEL_VALUE(...) KEEL_BY_COUNT_(KEEL_VALUE_, __VA_ARGS__)

/** A keel_value from a pointer to a value of that type. */
#define KEEL_VALUE_AT(Type, pointer) \
    KEEL_MAKE_(keel_value, KEEL_TYPE(Type), 1 ? (pointer) : KEEL_CAST_(const Type *, KEEL_NULL_))

#include <keel/detail/type.h>

#endif
