/* The types of a small game, and JSON in memory. It is all in this header so that the fuzzer is one
 * source file. */
#ifndef KEEL_TESTS_JSON_GAME_H
#define KEEL_TESTS_JSON_GAME_H

#include <keel/json.h>
#include <keel/keel.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    float x, y;
} Position;
typedef int32_t Health;
typedef enum {
    RED,
    BLUE
} Side;
typedef struct {
    Side side;
    keel_entity leader;
} Team;
typedef struct {
    double range;
    Position muzzles[2];
    int8_t aim[2][2];
    bool loaded;
} Gun;
typedef struct {
    uint64_t natural;
    int64_t integer;
    double wide;
    float narrow;
    char text[16];
} Extremes;
typedef struct {
    double gravity;
    keel_entity champion;
} Rules;
typedef uint32_t Seed;
typedef struct {
    uint8_t bytes[3];
} Colour;
typedef float Trusts;
typedef uint8_t Mesh;

/* It owns its list. */
typedef struct {
    keel_entity *members;
    uint8_t count, morale;
} Squad;

KEEL_COMPONENT(Position, x, y);
KEEL_COMPONENT(Health);
KEEL_ENUM(Side, RED, BLUE);
KEEL_COMPONENT(Team, (Side)side, leader);
KEEL_COMPONENT(Gun, range, (Position)muzzles, aim, loaded);
KEEL_COMPONENT(Extremes, natural, integer, wide, narrow, text);
KEEL_TAG(Armoured);
KEEL_UNIQUE(Rules, gravity, champion);
KEEL_UNIQUE(Seed);
KEEL_DECLARE(KEEL_ROLE_COMPONENT, KEEL_TYPE_PLAIN, Colour);
KEEL_DECLARE(KEEL_ROLE_COMPONENT, KEEL_TYPE_LOCAL, Mesh);
KEEL_DECLARE(KEEL_ROLE_COMPONENT, KEEL_TYPE_HOLDS_ENTITIES, Squad, morale);
KEEL_LINK_TAG(KEEL_LINK_ONE_SOURCE | KEEL_LINK_TARGET_DIES, Owns);
KEEL_LINK_TAG(KEEL_LINK_ONE_TARGET, Targets);
KEEL_LINK_TAG(KEEL_LINK_SYMMETRIC | KEEL_LINK_ONE_TARGET, Weds);
KEEL_LINK(KEEL_LINK_SYMMETRIC, Trusts);

static inline void squad_destroy(void *user, void *value)
{
    (void)user;
    free(((Squad *)value)->members);
}

static inline keel_status squad_save(void *user, const void *value, keel_write_fn write, void *sink)
{
    (void)user;
    return write(sink, &((const Squad *)value)->count, 1);
}

static inline keel_status squad_load(void *user, void *value, const void *bytes, size_t size)
{
    (void)user;
    Squad *squad = value;
    if (size != 1)
        return keel_error_set(KEEL_ERROR_FORMAT, "a squad is one byte");
    squad->count = *(const uint8_t *)bytes;
    squad->members = calloc(squad->count + 1U, sizeof *squad->members);
    return squad->members ? KEEL_OK : KEEL_ERROR_MEMORY;
}

static inline keel_status squad_copy(void *user, void *copy, const void *value)
{
    const Squad *squad = value;
    keel_status status = squad_load(user, copy, &squad->count, 1);
    if (status == KEEL_OK && squad->count)
        memcpy(((Squad *)copy)->members, squad->members, squad->count * sizeof *squad->members);
    return status;
}

static inline void squad_visit(void *user, void *value, keel_entity_visit_fn visit, void *visitor)
{
    (void)user;
    for (size_t i = 0; i < ((Squad *)value)->count; i++)
        visit(visitor, &((Squad *)value)->members[i]);
}

static inline keel_world *game_create(const keel_allocator *allocator)
{
    keel_world *world = KEEL_WORLD(.threads = 1, .allocator = allocator);
    keel_storage_set_hooks(world, KEEL_TYPE(Squad),
                           KEEL_DESC(keel_hooks_desc, .destroy = squad_destroy, .copy = squad_copy,
                                     .save = squad_save, .load = squad_load,
                                     .visit_entities = squad_visit));
    return world;
}

/* Reads a scene that is written with ' for ". */
static inline keel_status game_read(keel_world *world, const char *scene)
{
    char *text = strdup(scene);
    if (!text)
        return KEEL_ERROR_MEMORY;
    for (char *quote = text; (quote = strchr(quote, '\'')) != NULL;)
        *quote = '"';
    keel_status status = keel_json_read_scene(world, KEEL_DESC(keel_json_read_desc, .text = text));
    free(text);
    return status;
}

/* A keel_write_fn that makes `*user` a string for free(). */
static inline keel_status game_keep(void *user, const void *bytes, size_t size)
{
    char *copy = calloc(size + 1, 1);
    *(char **)user = copy ? memcpy(copy, bytes, size) : NULL;
    return *(char **)user ? KEEL_OK : KEEL_ERROR_MEMORY;
}

#define INTO(text, ...)                                                                         \
    (&(keel_json_write_desc){sizeof(keel_json_write_desc), .write = game_keep, .user = &(text), \
                             __VA_ARGS__})
#define FROM(json) KEEL_DESC(keel_json_read_desc, .text = (json))

/* Null if the world is refused. */
static inline char *game_write(keel_world *world)
{
    char *text = NULL;
    keel_json_write_scene(world, INTO(text, ));
    return text;
}

static inline keel_entity game_find(keel_world *world, const char *path)
{
    return keel_entity_find(world, KEEL_NO_ENTITY, path);
}

/* It uses each key and each kind of reference. */
#define GAME_SCENE                                                                                 \
    "{'entities': ["                                                                               \
    "  {'prefab': 'tank', 'count': 3, 'components': {'Position': {'x': -50}}},"                    \
    "  {'name': 'boss', 'prefab': 'heavy', 'links': {'Targets': 1, 'Weds': 'camp'},"               \
    "   'children': [{'name': 'turret', 'components': {'Gun': {'range': 60}}},"                    \
    "                {'count': 2, 'links': {'Trusts': [{'to': '../shield', 'value': 0.5}]}}]},"    \
    "  {'id': 1, 'disabled': true, 'children': [{'name': 'cub'}]},"                                \
    "  {'name': 'camp', 'prefab': 'tent', 'links': {'Weds': 'boss'}},"                             \
    "  {'name': 'flag', 'parent': 'camp', 'disabled': 'alone'}],"                                  \
    " 'uniques': {'Rules': {'gravity': 9.8, 'champion': 'boss/shield'}, 'Seed': 7},"               \
    " 'prefabs': ["                                                                                \
    "  {'name': 'tank', 'links': {'Owns': './turret', 'Targets': 'camp'},"                         \
    "   'components': {'Position': {'y': 2}, 'Health': 100, 'Armoured': {},"                       \
    "                  'Squad': {'$bytes': '02', '$handles': ['./turret', 'camp'], 'morale': 3}}," \
    "   'children': [{'name': 'turret', 'components': {'Team': {'side': 'BLUE', 'leader': '..'},"  \
    "     'Gun': {'range': 30, 'muzzles': [{}, {'y': 1}], 'aim': [[1, 2], [3]], 'loaded': "        \
    "true}}}]},"                                                                                   \
    "  {'name': 'heavy', 'prefab': 'tank', 'components': {'Health': 250, 'Squad': {'morale': 9}}," \
    "   'children': [{'name': 'shield', 'components': {'Colour': {'$bytes': 'ff00A0'}}}]},"        \
    "  {'name': 'tent'}]}"

#endif
