/* Calls on names and prefabs. */
#include "tests/faults/misuse.h"

static const char *entity_name(const char *good)
{
    static char too_long[KEEL_MAX_ENTITY_NAME + 2];
    memset(too_long, 'x', KEEL_MAX_ENTITY_NAME + 1);
    return OPTIONAL(OR(OR(good, "\xff", ERROR_ARGUMENT), too_long, ERROR_LIMIT));
}

#define FREE_NAME OR(entity_name("new"), "hut", ERROR_CONFLICT)
#define ON_A_PATH(good) misuse_entity(s, good, KEEL_ERROR_MISSING, KEEL_ERROR_MISSING)
#define PART OR(OR("door", "roof", ERROR_MISSING), "door/", ERROR_ARGUMENT)

#define COPY(tree, above, text, part)                                                   \
    NEEDED(DESC(keel_prefab_desc, .prefab = (tree), .parent = (above), .name = (text),  \
                .values = NEEDED(&VALUE(EDITED(Age))),                                  \
                .value_count = OR(1, KEEL_MAX_SPAWN_VALUES, ERROR_LIMIT),               \
                .overrides = NEEDED((&(keel_override){(part), VALUE(EDITED(Status))})), \
                .override_count = 1))
#define LIVE_COPY(name) \
    COPY(LIVE(s->prefab), OR(LIVE_OR_NULL(ELDER(2)), s->prefab, ERROR_TYPE), name, PART)
#define QUEUED_COPY(name) \
    COPY(misuse_entity(s, s->prefab, KEEL_ERROR_ENTITY, KEEL_OK), ASKED(ELDER(2)), name, "door")
#define COPIES OR(2, (size_t)KEEL_MAX_ENTITIES + 1, ERROR_LIMIT), OPTIONAL((keel_entity[2]){{0}})

CALL(EXCLUSIVE, keel_entity_set_name, CTX, LIVE(ELDER(2)), FREE_NAME);
CALL(DECLARED, keel_command_set_name, CTX, ASKED(ELDER(2)), entity_name("new"));
CALL_FOR(!= NULL, ANY_CONTEXT, keel_entity_name, CTX, ASKED(s->prefab));
CALL_FOR(.bits != 0, DECLARED, keel_entity_find, CTX, ON_A_PATH(s->prefab), NEEDED(PART));
CALL_FOR(> 0, DECLARED, keel_entity_path, CTX, OR(KEEL_NO_ENTITY, ELDER(0), ERROR_MISSING),
         ON_A_PATH(s->prefab), NEEDED((char[8]){0}), 8);

CALL_FOR(.bits != 0, EXCLUSIVE, keel_prefab_create, CTX,
         COPY(misuse_entity(s, s->prefab, KEEL_ERROR_MISSING, KEEL_ERROR_ENTITY),
              OR(KEEL_NO_ENTITY, ELDER(0), ERROR_TYPE), FREE_NAME, PART));
CALL_FOR(.bits != 0, EXCLUSIVE, keel_prefab_instantiate, CTX, LIVE_COPY(entity_name("new")));
CALL(EXCLUSIVE, keel_prefab_instantiate_many, CTX, LIVE_COPY(OR(NULL, "new", ERROR_CONFLICT)),
     COPIES);
CALL_FOR(.bits != 0, DECLARED, keel_command_instantiate, CTX, QUEUED_COPY(entity_name("new")));
CALL(DECLARED, keel_command_instantiate_many, CTX, QUEUED_COPY(OR(NULL, "new", ERROR_CONFLICT)),
     COPIES);
