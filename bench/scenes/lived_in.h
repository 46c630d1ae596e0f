/* The lived-in scene: its types, the entity that each key stands for, and each frame's picks.
 *
 * An entity's kind, values and fate follow from its key and the frame's number alone. So all
 * contenders hold the same entities after each frame, whatever their handles and row order. */
#ifndef KEEL_BENCH_LIVED_IN_H
#define KEEL_BENCH_LIVED_IN_H

#include "bench/scenes/scene.h"

typedef struct Key {
    uint32_t bits;
} Key;

typedef struct Force {
    float x, y, z;
} Force;

typedef struct Rotation {
    float cosine, sine;
} Rotation;

typedef struct Bounds {
    float low[3], high[3];
} Bounds;

typedef struct Transform {
    float basis[4], origin[4];
} Transform;

typedef struct Life {
    float points, most;
} Life;

typedef struct Armour {
    float weight;
} Armour;

typedef struct Tint {
    float red, green, blue, alpha;
} Tint;

typedef struct Cooldown {
    float left;
} Cooldown;

/* The status, which an entity of any kind gains and loses. */
typedef struct Burning {
    float heat;
} Burning;

enum {
    LIVED_KINDS = 12,
    LIVED_MARKS = 7,        /* the extra tags of lived-in-many */
    LIVED_TESTED_MARKS = 3, /* the first ones, which one view each tests */
    LIVED_COMBINATIONS = LIVED_KINDS * 2 << LIVED_MARKS
};

typedef enum lived_type {
    LIVED_KEY,
    LIVED_POSITION,
    LIVED_VELOCITY,
    LIVED_FORCE,
    LIVED_ROTATION,
    LIVED_BOUNDS,
    LIVED_TRANSFORM,
    LIVED_LIFE,
    LIVED_ARMOUR,
    LIVED_TINT,
    LIVED_COOLDOWN,
    LIVED_BURNING,
    LIVED_ENEMY, /* Types from here on are tags. */
    LIVED_ANCHORED,
    LIVED_FIRST_MARK,
    LIVED_TYPES = LIVED_FIRST_MARK + LIVED_MARKS,
    LIVED_VALUE_TYPES = LIVED_ENEMY
} lived_type;

/* A set of types has a bit for each: LIVED(POSITION) | LIVED(ENEMY). */
#define LIVED(type) (1U << LIVED_##type)
#define LIVED_MARK(number) (LIVED(FIRST_MARK) << (number))
#define LIVED_VALUE_SET ((1U << LIVED_VALUE_TYPES) - 1)

/* An entity outside any world. Only the values of the types in its combination count. */
typedef struct lived_entity {
    uint32_t combination; /* below LIVED_COMBINATIONS; the lowest bit is whether it is burning */
    Key key;
    Position position;
    Velocity velocity;
    Force force;
    Rotation rotation;
    Bounds bounds;
    Transform transform;
    Life life;
    Armour armour;
    Tint tint;
    Cooldown cooldown;
    Burning burning;
} lived_entity;

typedef struct lived_type_info {
    const char *name;
    size_t size;   /* 0 for a tag */
    size_t offset; /* of its value in a lived_entity */
} lived_type_info;

extern const lived_type_info lived_types[LIVED_TYPES];

/* Picks the keys whose product with `factor` lies from `first` to `first + span`. */
typedef struct lived_pick {
    uint32_t factor, first, span;
} lived_pick;

/* This frame's picks, which share no entity. */
extern lived_pick lived_replaced, lived_toggled;

/* Moves on to the next frame's picks. No system may be running. */
void lived_next_frame(void);

/* The same, but every entity is replaced. */
void lived_next_frame_replacing_all(void);

/* The key of the i-th entity at the start, and of the one that replaces `key` in this frame. */
Key lived_first_key(size_t i);
Key lived_next_key(Key key);

void lived_make_entity(Key key, lived_entity *entity);
uint32_t lived_types_of(uint32_t combination);

/* One component's part of the checksum, which ties it to its entity. A tag's value is not read. */
uint64_t lived_hash(Key key, lived_type type, const void *value);

static inline Burning lived_burning(Key key)
{
    Burning burning = {(float)(int)(key.bits >> 20 & 7) + 1};
    return burning;
}

static inline void *lived_value(lived_entity *entity, lived_type type)
{
    return (char *)entity + lived_types[type].offset;
}

/* Takes the lowest type out of a set that is not empty. */
static inline lived_type lived_take_type(uint32_t *types)
{
    lived_type type = (lived_type)__builtin_ctz(*types);
    *types &= *types - 1;
    return type;
}

/* A search for the picked rows of a column of keys. Set the first three fields. */
typedef struct lived_scan {
    lived_pick pick;
    const Key *keys;
    size_t count;
    size_t row;     /* what lived_scan_next() found */
    size_t end;     /* of the block that was tested last */
    uint32_t found; /* a bit for each picked row of that block that is still to be returned */
} lived_scan;

static inline uint32_t lived_picked_bits(lived_pick pick, const Key *keys, uint32_t count)
{
    uint32_t bits = 0;
    for (uint32_t i = 0; i < count; i++)
        bits |= (uint32_t)(keys[i].bits * pick.factor - pick.first <= pick.span) << i;
    return bits;
}

/* Keys are tested a block at a time with no branch, so that picking is a small part of a frame. */
static inline bool lived_scan_next(lived_scan *scan)
{
    enum {
        BLOCK = 32
    };
    for (; !scan->found; scan->end += BLOCK) {
        if (scan->end >= scan->count)
            return false;
        const Key *keys = scan->keys + scan->end;
        size_t left = scan->count - scan->end;
        scan->found = left >= BLOCK ? lived_picked_bits(scan->pick, keys, BLOCK)
                                    : lived_picked_bits(scan->pick, keys, (uint32_t)left);
    }
    scan->row = scan->end - BLOCK + (size_t)__builtin_ctz(scan->found);
    scan->found &= scan->found - 1;
    return true;
}

#endif
