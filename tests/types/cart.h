/* A type with every kind of member, for C and C++, and the fields that both must give it. */
#ifndef KEEL_TESTS_TYPES_CART_H
#define KEEL_TESTS_TYPES_CART_H

#include <keel/reflect.h>
#include <stdio.h>

typedef enum {
    BACK = -1,
    WALK,
    TROT = 5
} Gait;
KEEL_ENUM(Gait, BACK, WALK, ("trot")TROT);
KEEL_COMPONENT(Gait);

typedef struct {
    float x, y;
} Vec2;
KEEL_STRUCT(Vec2, x, y);
KEEL_COMPONENT(Vec2);

typedef struct {
    Vec2 hub;
    double radius;
} Wheel;
KEEL_COMPONENT(Wheel, (Vec2)hub, radius);

typedef struct {
    Vec2 at;
    Wheel wheels[2];
    Gait gait;
    int8_t past[3];
    float m[2][3];
    char names[2][8];
    bool cube[2][2][2];
    uint8_t small[2][2];
    Vec2 grid[1][2];
    int64_t debt;
    uint64_t serial;
    keel_entity driver;
} Cart;
KEEL_COMPONENT(Cart, (Vec2)at, (Wheel)wheels, (Gait)gait, (Gait)past, m, names, cube, small,
               (Vec2)grid, debt, serial, driver);

#define CART_FIELDS                                                                              \
    "at.x:54 at.y:54 wheels[0].hub.x:54 wheels[0].hub.y:54 wheels[0].radius:58 "                 \
    "wheels[1].hub.x:54 wheels[1].hub.y:54 wheels[1].radius:58 gait:34+3 past:31*3+3 m[0]:54*3 " \
    "m[1]:54*3 names[0]:21*8 names[1]:21*8 cube[0][0]:11*2 cube[0][1]:11*2 cube[1][0]:11*2 "     \
    "cube[1][1]:11*2 small[0]:41*2 small[1]:41*2 grid[0][0].x:54 grid[0][0].y:54 "               \
    "grid[0][1].x:54 grid[0][1].y:54 debt:38 serial:48 driver:68 "

/* Each field as `name:scalar*elements+labels`. The text lasts until the next call. */
static inline const char *fields_of(const keel_type *type)
{
    static char text[1024];
    size_t size = 0;
    text[0] = '\0';
    for (size_t i = 0; type && i < type->field_count && size < sizeof text - 300; i++) {
        const keel_field *field = &type->fields[i];
        keel_path path;
        if (keel_path_find(type, field->name, &path) != KEEL_OK || path.offset != field->offset)
            return keel_error_message();
        size += (size_t)snprintf(text + size, 260, "%s:%x", field->name, (unsigned)field->scalar);
        if (field->count > 1)
            size += (size_t)snprintf(text + size, 16, "*%zu", field->count);
        if (path.labels)
            size += (size_t)snprintf(text + size, 16, "+%zu", path.label_count);
        size += (size_t)snprintf(text + size, 2, " ");
    }
    return text;
}

#endif
