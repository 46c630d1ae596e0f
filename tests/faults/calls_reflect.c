/* Calls that list what there is, and that go by paths. */
#include "tests/faults/misuse.h"

#define TYPES OPTIONAL((const keel_type *[2]){0}), OR(2, 0, OK)
#define PATH(good) OR(NEEDED(good), "nowhere", ERROR_MISSING)
#define NUMBER \
    OR(OR(keel_datum_int(1), keel_datum_text("one"), ERROR_TYPE), (keel_datum){0}, ERROR_TYPE)

CALL_FOR(> 0, NO_WORLD, keel_type_list, TYPES);
CALL_FOR(.bits != 0, DECLARED, keel_entity_next, CTX, KEEL_NO_ENTITY);
CALL_FOR(> 0, EXCLUSIVE, keel_component_list, CTX, LIVE_OR_NULL(ELDER(0)), TYPES);
CALL(ANY_CONTEXT, keel_storage_get_default, CTX, ANY_TYPE(Age), OUT(Age));

CALL_FOR(.boolean, NO_WORLD, keel_datum_bool, true);
CALL_FOR(.integer == -1, NO_WORLD, keel_datum_int, -1);
CALL_FOR(.unsigned_integer == 1, NO_WORLD, keel_datum_uint, 1);
CALL_FOR(.real > 0, NO_WORLD, keel_datum_real, 1);
CALL_FOR(.entity.bits != 0, NO_WORLD, keel_datum_entity, ELDER(0));
CALL_FOR(.length == 1, NO_WORLD, keel_datum_text, OPTIONAL("a"));

CALL(DECLARED, keel_field_get, CTX, LIVE(ELDER(0)), ANY_TYPE(Position), PATH("x"), OUT(keel_datum));
CALL(DECLARED, keel_field_set, CTX, LIVE(ELDER(0)), OR(ANY_TYPE(Age), KEEL_TYPE(Adult), ERROR_TYPE),
     NEEDED(""), NUMBER);
CALL(DECLARED, keel_command_set_field, CTX, ASKED(ELDER(0)), EDITED(Position), PATH("x"), NUMBER);

static const keel_path *found(const char *text)
{
    static keel_path path;
    return keel_path_find(KEEL_TYPE(Position), text, &path) == KEEL_OK ? &path : NULL;
}

#define FOUND(good, bad) \
    OR(OR(NEEDED(found(good)), &(keel_path){0}, ERROR_ARGUMENT), found(bad), ERROR_TYPE)

CALL(NO_WORLD, keel_path_find, ANY_TYPE(Position), PATH("y"), OUT(keel_path));
CALL(NO_WORLD, keel_path_child, FOUND("", "x"), OR(1, SIZE_MAX, ERROR_ARGUMENT), OUT(keel_path));
CALL(NO_WORLD, keel_path_member, FOUND("", "x"), PATH("y"), OUT(keel_path));
CALL(NO_WORLD, keel_path_read, FOUND("x", ""), OUT(Position), OUT(keel_datum));
CALL(NO_WORLD, keel_path_write, FOUND("x", ""), OUT(Position), NUMBER);
CALL_FOR(!= NULL, NO_WORLD, keel_text_nearest, OPTIONAL("a"),
         OPTIONAL((const char *[]){OPTIONAL("b")}), OR(1, 0, OK));
