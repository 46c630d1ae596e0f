/** @file
 * Views: which entities a loop visits, and which of their columns it gets.
 *
 *     KEEL_VIEW(Moving, KEEL_WRITE(Position, pos), KEEL_READ(Velocity, vel), KEEL_WITHOUT(Frozen));
 *
 * This one declaration makes both the access that a system borrows and the struct of a chunk:
 *
 *     typedef struct Moving {
 *         size_t count;
 *         const keel_entity *entities;
 *         size_t first_row;
 *         Position *pos;
 *         const Velocity *vel;
 *     } Moving;
 *
 * A term on a unique or a reduction points to its one value. A view of uniques alone has one row.
 *
 * In a world with keel_world_desc::auto_group, any run or flush may change the order of a view's
 * rows and where its chunks start. */
#ifndef KEEL_VIEW_H
#define KEEL_VIEW_H

#include <keel/random.h>
#include <keel/world.h>

KEEL_BEGIN_C_

#define KEEL_MAX_TERMS 64        /**< Terms of one view, those of nested views included. */
#define KEEL_MAX_NESTING 16      /**< Depth of views within views. */
#define KEEL_MAX_VIEWS 1048575   /**< Different views in one process. */
#define KEEL_MAX_HIDING_TYPES 16 /**< Types with KEEL_TYPE_HIDES that one world uses. */

/** What a term asks of a type, and what it adds to the chunk. */
typedef enum keel_term_kind {
    KEEL_TERM_READ = 0,  /**< A pointer to a const column. */
    KEEL_TERM_WRITE = 1, /**< A pointer to a column. Each row yielded is flagged as modified. */
    KEEL_TERM_WRITE_SOME = 2, /**< A pointer to a const column, then a keel_flagger pointer. */
    KEEL_TERM_WITH = 3,       /**< Nothing: the entity has it. */
    KEEL_TERM_WITHOUT = 4,    /**< Nothing: the entity lacks it. */
    KEEL_TERM_INSERTED = 5,   /**< Nothing: it was inserted since the system last ran. */
    KEEL_TERM_MODIFIED = 6,   /**< Nothing: it was modified since then. */
    KEEL_TERM_CHANGED = 7,    /**< Nothing: it was inserted or modified since then. */
    KEEL_TERM_VIEW = 8,       /**< The whole chunk of a nested view. */
    /** A pointer to a column of pointers, each to the const value of that row's parent. If the term
     * is optional the column is always there, with null for each row that has no such value. */
    KEEL_TERM_PARENT = 9,
    /** A pointer to a column of keel_inbox_events: the unseen events addressed to each row's
     * entity. If the term is optional the column is always there, with a count of 0 for each row
     * that has none. */
    KEEL_TERM_INBOX = 10,
    /** The same for the events addressed to a key. That is the row's value in the next term, a
     * required column of a component that is one integer. */
    KEEL_TERM_INBOX_KEY = 11,
    /** Nothing: the entity has it, and loops go in the order of its storage's rows. */
    KEEL_TERM_ORDERED_BY = 12,
    /** Like KEEL_TERM_PARENT, for the row's first target by the link type of the next term. */
    KEEL_TERM_TARGET = 13,
    /** Nothing: it names the link type of the KEEL_TERM_TARGET before it. */
    KEEL_TERM_VIA = 14
} keel_term_kind;

/** One row's events, oldest first. They last until the system returns. */
typedef struct keel_inbox_events {
    const void *events; /**< An array of the event type. */
    size_t count;       /**< How many. */
} keel_inbox_events;

/** Whether a term must match. The column of one that need not is null in chunks that lack it. */
typedef enum keel_presence {
    KEEL_PRESENCE_REQUIRED = 0, /**< It must. */
    KEEL_PRESENCE_OPTIONAL = 1, /**< It need not. Needs a column, or a type that hides. */
    KEEL_PRESENCE_EITHER = 2,   /**< It, or one of the KEEL_PRESENCE_OR terms right after it. */
    KEEL_PRESENCE_OR = 3        /**< Goes on with the set of the term before. */
} keel_presence;

/** One term of a view. */
typedef struct keel_term {
    keel_term_kind kind;          /**< What it asks. */
    keel_presence presence;       /**< Whether it must match. */
    const keel_type *type;        /**< Its type, unless it is a nested view. */
    const struct keel_view *view; /**< The nested view. */
} keel_term;

/** Describes a view. KEEL_VIEW() makes one; so can a program, at run time. */
typedef struct keel_view {
    size_t struct_size;     /**< As in every descriptor. */
    uint32_t id;            /**< Leave it 0. It is set in what keel_view_register() returns. */
    const char *name;       /**< For messages and reports. */
    const keel_term *terms; /**< Its terms. */
    size_t term_count;      /**< How many. */
} keel_view;

/** How every chunk starts. What each term adds follows, in order, in pointer-sized words. */
typedef struct keel_chunk {
    size_t count;                /**< Rows; never 0. */
    const keel_entity *entities; /**< The entity of each row. */
    size_t first_row; /**< Where it starts in the storage of the view's first required column. */
} keel_chunk;

/** Checks a view and registers it, or finds it registered. Returns Keel's own copy, which lasts as
 * long as the process, or null. Every function accepts an unregistered keel_view too, but then
 * looks it up by its terms on each call. Any thread. */
KEEL_API const keel_view *keel_view_register(const keel_view *view);

/** The size in bytes of a view's chunk, or 0 if the view is refused. Any thread. */
KEEL_API size_t keel_view_chunk_size(const keel_view *view);

/** How many rows a loop over the view would yield. It flags nothing. */
KEEL_API size_t keel_view_count(keel_ctx *ctx, const keel_view *view);

/** Whether a loop over the view would yield nothing. It flags nothing. */
KEEL_API bool keel_view_is_empty(keel_ctx *ctx, const keel_view *view);

/** If an entity is in a view, fills `chunk` with its one row and returns true. */
KEEL_API bool keel_view_lookup(keel_ctx *ctx, const keel_view *view, keel_entity entity,
                               void *chunk);

/** What flags the rows of a KEEL_TERM_WRITE_SOME column. It lasts as long as its chunk. */
typedef struct keel_flagger keel_flagger;

/** Flags row `row` of a chunk's `column` as modified, which allows writing it. Returns `row`.
 * KEEL_MODIFY() does the same, mostly without a call. */
KEEL_API size_t keel_flagger_flag(keel_flagger *flagger, const void *column, size_t row);

/** A loop under way. It borrows its view until it is exhausted or ended, or its system returns.
 * Meanwhile a change that would add, remove or move rows of the view's types is refused. */
typedef struct keel_loop keel_loop;

/** Some chunks, side by side. They last until the next call on their loop. */
typedef struct keel_chunk_list {
    const void *chunks; /**< An array of the view's chunk struct. */
    size_t count;       /**< How many. */
} keel_chunk_list;

/** Starts a loop over a view that the system declared, or returns null. If that is the view that
 * the system is split by, the loop covers this slice. */
KEEL_API keel_loop *keel_loop_begin(keel_ctx *ctx, const keel_view *view);

/** Starts a loop over those of `entities` that are in the view, in their order. The list must stay
 * as it is meanwhile. */
KEEL_API keel_loop *keel_loop_begin_list(keel_ctx *ctx, const keel_view *view,
                                         const keel_entity *entities, size_t count);

/** Starts a loop over a view in a uniformly random order, which depends only on the generator and
 * on which entities are in the view. It is refused for the view that the system is split by. */
KEEL_API keel_loop *keel_loop_begin_shuffled(keel_ctx *ctx, const keel_view *view,
                                             keel_random *random);

/** The next chunks. When there are none the loop has ended, and `loop` is void. Null has none. */
KEEL_API keel_chunk_list keel_loop_next(keel_loop *loop);

/** Ends a loop early; null is allowed. So that only what was used is flagged and counted, say how
 * many chunks of the last list were not reached, and how many rows of the last one that was
 * reached were used (0 for all). */
KEEL_API void keel_loop_end(keel_loop *loop, size_t chunks_left, size_t rows_used);

KEEL_END_C_

/* NOLINTBEGIN(bugprone-macro-parentheses) */

/** `KEEL_VIEW(Name, terms...);` declares a view and its chunk struct, at file scope. */
#define KEEL_VIEW(Name, ...) KEEL_DEFINE_VIEW_(Name, #Name, of_##Name, __VA_ARGS__)

/** The `const keel_view *` of a declared view. */
#define KEEL_VIEW_OF(Name) (&keel_view_of_##Name)

/** A term: the entity has `Type`, and the chunk gets `const Type *name`. */
#define KEEL_READ(Type, name) \
    (KEEL_PRESENCE_REQUIRED, KEEL_TERM_READ, KEEL_TYPE(Type), KEEL_NULL_, const Type *name;)

/** A term: the entity has `Type`, and the chunk gets `Type *name`. Every row yielded is flagged. */
#define KEEL_WRITE(Type, name) \
    (KEEL_PRESENCE_REQUIRED, KEEL_TERM_WRITE, KEEL_TYPE(Type), KEEL_NULL_, Type * name;)

/** A term like KEEL_READ(), whose rows can be written, and flagged, through KEEL_MODIFY(). */
#define KEEL_WRITE_SOME(Type, name)                                                \
    (                                                                              \
        KEEL_PRESENCE_REQUIRED, KEEL_TERM_WRITE_SOME, KEEL_TYPE(Type), KEEL_NULL_, \
        union {                                                                    \
            const Type *name;                                                      \
            Type *name##_mutable_;                                                 \
        };                                                                         \
        keel_flagger * name##_flagger_;)

/** `KEEL_MODIFY(chunk, health, i)->points -= 1`: flags one row, and points to it for writing. */
#define KEEL_MODIFY(chunk, name, row) \
    ((chunk).name##_mutable_ +        \
     keel_flag_((chunk).name##_flagger_, (chunk).name, sizeof *(chunk).name, (row)))

/** A term: the entity has `Type`. */
#define KEEL_WITH(Type) (KEEL_PRESENCE_REQUIRED, KEEL_TERM_WITH, KEEL_TYPE(Type), KEEL_NULL_, )

/** A term: the entity lacks `Type`. */
#define KEEL_WITHOUT(Type) \
    (KEEL_PRESENCE_REQUIRED, KEEL_TERM_WITHOUT, KEEL_TYPE(Type), KEEL_NULL_, )

/** A term: the entities that `Type` hides are in the view too. Any other term on such a type also
 * lifts its hiding, so `KEEL_WITH(keel_disabled)` gives only the disabled ones. */
#define KEEL_INCLUDING(Type) (KEEL_PRESENCE_OPTIONAL, KEEL_TERM_WITH, KEEL_TYPE(Type), KEEL_NULL_, )

/** A term: the entity has `Type`, and loops and slices follow the order of its rows, however few
 * the other terms have. See keel_storage_sort(). */
#define KEEL_ORDERED_BY(Type) \
    (KEEL_PRESENCE_REQUIRED, KEEL_TERM_ORDERED_BY, KEEL_TYPE(Type), KEEL_NULL_, )

/** A term: `Type` was inserted since this system last ran. See keel_storage_track(). */
#define KEEL_INSERTED(Type) \
    (KEEL_PRESENCE_REQUIRED, KEEL_TERM_INSERTED, KEEL_TYPE(Type), KEEL_NULL_, )

/** A term: `Type` was modified since this system last ran. */
#define KEEL_MODIFIED(Type) \
    (KEEL_PRESENCE_REQUIRED, KEEL_TERM_MODIFIED, KEEL_TYPE(Type), KEEL_NULL_, )

/** A term: `Type` was inserted or modified since this system last ran. */
#define KEEL_CHANGED(Type) \
    (KEEL_PRESENCE_REQUIRED, KEEL_TERM_CHANGED, KEEL_TYPE(Type), KEEL_NULL_, )

/** A term: the entity's parent in the hierarchy has `Type`, and the chunk gets `const Type *const
 * *name`, so that `*name[i]` is that value for row `i`. Inside KEEL_OPTIONAL(), `name[i]` is null
 * where there is none. While a loop over the view is open, no entity may be attached. */
#define KEEL_PARENT(Type, name)                                             \
    (KEEL_PRESENCE_REQUIRED, KEEL_TERM_PARENT, KEEL_TYPE(Type), KEEL_NULL_, \
     const Type *const *name;)

/** The same for the entity's first target by the link type `Link`. While a loop over the view is
 * open, no link of that type may be inserted or deleted. */
#define KEEL_LINKED(Link, Type, name)                                       \
    (KEEL_PRESENCE_REQUIRED, KEEL_TERM_TARGET, KEEL_TYPE(Type), KEEL_NULL_, \
     const Type *const *name;),                                             \
        (KEEL_PRESENCE_REQUIRED, KEEL_TERM_VIA, KEEL_TYPE(Link), KEEL_NULL_, )

/** A term: the entity has unseen events of `Type`, and `name[i].events[k]` is one of the
 * `name[i].count` of row `i`. It includes KEEL_READS_INBOX(). Inside KEEL_OPTIONAL(), rows with no
 * events match too. */
#define KEEL_INBOX(Type, name)                                             \
    (KEEL_PRESENCE_REQUIRED, KEEL_TERM_INBOX, KEEL_TYPE(Type), KEEL_NULL_, \
     KEEL_INBOX_MEMBER_(Type, name))

/** The same for the events sent to the key that is the entity's component `Key`, an integer. It
 * includes `KEEL_READ(Key, key)`, which is never optional. */
#define KEEL_INBOX_KEY(Type, name, Key, key)                                   \
    (KEEL_PRESENCE_REQUIRED, KEEL_TERM_INBOX_KEY, KEEL_TYPE(Type), KEEL_NULL_, \
     KEEL_INBOX_MEMBER_(Type, name)),                                          \
        KEEL_READ(Key, key)

/** A term: all the terms of another view. The chunk gets that view's chunk, `View name`. */
#define KEEL_NESTED(View, name) \
    (KEEL_PRESENCE_REQUIRED, KEEL_TERM_VIEW, KEEL_NULL_, KEEL_VIEW_OF(View), View name;)

/** `KEEL_OPTIONAL(KEEL_READ(Mass, mass))`: the column is null in chunks whose entities lack it. */
#define KEEL_OPTIONAL(term) KEEL_AS_OPTIONAL_ term

/** `KEEL_EITHER(KEEL_READ(Circle, circle), KEEL_READ(Box, box))`: at least one term matches. */
#define KEEL_EITHER(first, ...) KEEL_AS_EITHER_ first KEEL_MAP_(KEEL_OR_, ~, __VA_ARGS__)

/** Runs the statement that follows for each chunk of a view, which it names `chunk`. */
#define KEEL_EACH(ctx, View, chunk) \
    KEEL_EACH_(keel_loop_begin((ctx), KEEL_VIEW_OF(View)), View, chunk)

/** Runs the statement that follows for each row: row `i` of `chunk`. `break` leaves it all. */
#define KEEL_EACH_ROW(ctx, View, chunk, i) \
    KEEL_EACH(ctx, View, chunk)            \
    KEEL_ROWS_(chunk, i)

/** KEEL_EACH_ROW() over those of `count` `entities` that are in the view, in their order. */
#define KEEL_EACH_OF(ctx, View, entities, count, chunk, i)                                        \
    KEEL_EACH_(keel_loop_begin_list((ctx), KEEL_VIEW_OF(View), (entities), (count)), View, chunk) \
    KEEL_ROWS_(chunk, i)

/** KEEL_EACH_ROW() in an order that is drawn from a `keel_random *`. */
#define KEEL_EACH_SHUFFLED(ctx, View, random, chunk, i)                                    \
    KEEL_EACH_(keel_loop_begin_shuffled((ctx), KEEL_VIEW_OF(View), (random)), View, chunk) \
    KEEL_ROWS_(chunk, i)

/** keel_view_lookup(), into a `View *`. */
#define KEEL_LOOKUP(ctx, View, entity, chunk)             \
    keel_view_lookup((ctx), KEEL_VIEW_OF(View), (entity), \
                     1 ? (chunk) : KEEL_CAST_(View *, KEEL_NULL_))

/* NOLINTEND(bugprone-macro-parentheses) */

#include <keel/detail/view.h>

#endif
