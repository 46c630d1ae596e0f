/* Nested members, labels and paths, with no world. */
#include "tests/types/cart.h"
#include "tests/world/fixture.h"

#include <math.h>

typedef struct {
    Vec2 hub;
    double radius;
} Listed;
KEEL_COMPONENT(Listed, radius, hub.x, hub.y);

typedef struct {
    float v[3];
    Vec2 a[2];
} Gappy;
KEEL_COMPONENT(Gappy, v[0], v[2], a[1].x);

#define SCHEMA(size, ...)                                                      \
    (&(keel_schema){sizeof(keel_schema), (size), (keel_member[]){__VA_ARGS__}, \
                    sizeof((keel_member[]){__VA_ARGS__}) / sizeof(keel_member), NULL, 0})
#define LABELS(...)                                                                    \
    (&(keel_schema){sizeof(keel_schema), 0, NULL, 0, (keel_enum_label[]){__VA_ARGS__}, \
                    sizeof((keel_enum_label[]){__VA_ARGS__}) / sizeof(keel_enum_label)})
#define BYTE(...)                                          \
    {                                                      \
        .name = "a", .scalar = KEEL_SCALAR_U8, __VA_ARGS__ \
    }

static const keel_type *make(const char *name, size_t size, const keel_schema *schema)
{
    return keel_type_register(KEEL_DESC(keel_type, .name = name, .size = size, .schema = schema));
}

TEST(members_flatten_to_fields_named_by_their_paths)
{
    CHECK_TEXT(fields_of(KEEL_TYPE(Cart)), CART_FIELDS);
    CHECK_TEXT(fields_of(KEEL_TYPE(Gait)), "value:34+3 ");
    CHECK_TEXT(fields_of(KEEL_TYPE(Vec2)), "x:54 y:54 ");
    CHECK_TEXT(fields_of(KEEL_TYPE(Listed)), "radius:58 hub.x:54 hub.y:54 ");
    CHECK(!KEEL_TYPE(Listed)->schema && !keel_type_find("Apple")->schema);
    keel_type listed = *KEEL_TYPE(Listed);
    listed.name = "Wheel";
    CHECK(keel_type_register(&listed) == keel_type_find("Wheel"));
    keel_type twin = *keel_type_find("Cart");
    twin.name = "Second cart";
    CHECK_TEXT(fields_of(keel_type_register(&twin)), CART_FIELDS);
    twin.schema = NULL;
    CHECK_NULL_FAILS(keel_type_register(&twin), KEEL_ERROR_TYPE, "differs in its labels");
}

TEST(a_program_of_release_0_1_can_register_its_copy_of_a_registered_type)
{
    const size_t old_size = offsetof(keel_type, schema);
    for (size_t size = 0; size <= old_size; size += old_size) {
        const keel_type *first = keel_type_register(&(keel_type){
            size, .name = size ? "Sized" : "Unsized", .size = 4, .scalar = KEEL_SCALAR_F32});
        REQUIRE(first);
        keel_type copy;
        memset(&copy, 0xFF, sizeof copy); /* What follows its shorter struct. */
        memcpy(&copy, first, old_size);
        copy.name = "Copied";
        REQUIRE(copy.struct_size == old_size);
        CHECK_TEXT(fields_of(keel_type_register(&copy)), "value:54 ");
    }
}

TEST(a_type_made_at_run_time_keeps_nothing_of_its_descriptors)
{
    char word[] = "on", name[] = "state";
    const keel_schema *lamp = SCHEMA(
        2, {.name = name, .scalar = KEEL_SCALAR_I8, .offset = 1, .schema = LABELS({word, -3})});
    const keel_type *type = make("Lamps", 32,
                                 SCHEMA(0, {.name = "row", .lengths = {0, 2}, .schema = lamp},
                                        {.name = "at", .offset = 8, .schema = KEEL_SCHEMA(Vec2)}));
    word[0] = name[0] = '?';
    CHECK_TEXT(fields_of(type), "row[0].state:31+1 row[1].state:31+1 at.x:54 at.y:54 ");
    int8_t value[32] = {0};
    keel_path path;
    REQUIRE(keel_path_find(type, "row[1].state", &path) == KEEL_OK);
    CHECK_OK(keel_path_write(&path, value, keel_datum_text("on")));
    CHECK_EQUAL(value[3], -3);
}

TEST(a_bad_schema_is_refused_with_its_place)
{
    const keel_schema *byte = SCHEMA(1, BYTE());
    keel_member again = {.name = "again"};
    const keel_schema ring = {sizeof ring, 1, &again, 1, NULL, 0};
    again.schema = &ring;
    char name[KEEL_MAX_NAME + 1] = "";
    memset(name, 'n', KEEL_MAX_NAME - 1);
    const struct {
        const keel_schema *schema;
        keel_status status;
        const char *message;
    } cases[] = {
        {&ring, KEEL_ERROR_LIMIT, "nests more than 16"},
        {SCHEMA(0, BYTE(.lengths = {KEEL_MAX_SCHEMA_FIELDS + 1, 1})), KEEL_ERROR_LIMIT, "a[16384]"},
        {SCHEMA(0, {.name = name, .schema = byte}), KEEL_ERROR_LIMIT, "longer than 255"},
        {SCHEMA(0, BYTE(.lengths = {2, SIZE_MAX / 2 + 1})), KEEL_ERROR_ARGUMENT, "outside"},
        {SCHEMA(0, {.name = "s", .schema = SCHEMA(1, BYTE(.offset = 1))}), KEEL_ERROR_ARGUMENT,
         "'s.a' of type 'Bad' lies outside its struct"},
        {SCHEMA(0, BYTE(), {.name = "s", .schema = byte}), KEEL_ERROR_ARGUMENT, "overlaps"},
        {SCHEMA(0, BYTE(), BYTE(.offset = 1)), KEEL_ERROR_ARGUMENT, "listed twice"},
        {SCHEMA(0, {.name = "s"}), KEEL_ERROR_ARGUMENT, "needs either"},
        {SCHEMA(0, BYTE(.schema = byte)), KEEL_ERROR_ARGUMENT, "needs either"},
        {SCHEMA(0, {.name = "s", .scalar = (keel_scalar)0x50}), KEEL_ERROR_ARGUMENT, "unknown"},
        {SCHEMA(0, {.scalar = KEEL_SCALAR_U8}), KEEL_ERROR_ARGUMENT, "needs a name"},
        {&(keel_schema){.member_count = 1}, KEEL_ERROR_ARGUMENT, "no list"},
        {LABELS({"x", 1}), KEEL_ERROR_ARGUMENT, "not one integer"},
        {SCHEMA(0, BYTE(.schema = LABELS({"x", 256}))), KEEL_ERROR_ARGUMENT, "'x' of Bad.a does"},
        {SCHEMA(0, BYTE(.schema = LABELS({"x", -1}))), KEEL_ERROR_ARGUMENT, "does not fit"},
        {SCHEMA(0, BYTE(.schema = LABELS({"-7", 1}))), KEEL_ERROR_ARGUMENT, "a whole number"},
        {SCHEMA(0, BYTE(.schema = LABELS({"x", 1}, {"x", 2}))), KEEL_ERROR_ARGUMENT, "twice"},
        {SCHEMA(0, {.name = "f", .scalar = KEEL_SCALAR_F32, .schema = KEEL_SCHEMA(Gait)}),
         KEEL_ERROR_ARGUMENT, "not an integer"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        CHECK_NULL_FAILS(make("Bad", 1 << 15, cases[i].schema), cases[i].status, cases[i].message);
    const keel_type *most =
        make("Most", 1 << 15, SCHEMA(0, BYTE(.lengths = {KEEL_MAX_SCHEMA_FIELDS, 2})));
    keel_path path;
    CHECK(keel_path_find(most, "a[16383][1]", &path) == KEEL_OK && path.offset == (1 << 15) - 1);
}

/* Appends a value as a tree, and copies each datum of it to `copy`. */
static void walk(const keel_path *path, const void *value, void *copy, char **text)
{
    if (path->name)
        *text += sprintf(*text, "%s", path->name);
    if (path->kind == KEEL_PATH_DATUM) {
        keel_datum datum;
        CHECK_OK(keel_path_read(path, value, &datum));
        CHECK_OK(keel_path_write(path, copy, datum));
        *text += sprintf(*text, "%c", "?biurte"[datum.kind] - ('a' - 'A'));
        return;
    }
    *text += sprintf(*text, "%c", path->kind == KEEL_PATH_ARRAY ? '[' : '{');
    for (size_t i = 0; i < path->count; i++) {
        keel_path child, named;
        REQUIRE(keel_path_child(path, i, &child) == KEEL_OK);
        CHECK(!child.name || (keel_path_member(path, child.name, &named) == KEEL_OK &&
                              named.offset == child.offset));
        walk(&child, value, copy, text);
    }
    *text += sprintf(*text, "%c", path->kind == KEEL_PATH_ARRAY ? ']' : '}');
}

static const char *tree_of(const keel_type *type, const void *value, void *copy)
{
    static char text[512];
    keel_path root;
    REQUIRE(keel_path_find(type, "", &root) == KEEL_OK);
    walk(&root, value, copy, &(char *){text});
    return text;
}

TEST(a_value_walks_as_a_tree_and_every_datum_is_exact)
{
    static Cart cart = {.wheels[1].radius = -0.0,
                        .gait = BACK,
                        .past = {-128, 5, 127},
                        .names = {"1234567", ""},
                        .cube[1][0][1] = true,
                        .small[1][1] = 255,
                        .debt = INT64_MIN,
                        .serial = UINT64_MAX,
                        .driver = {77}};
    static Cart copy;
    memcpy(cart.m, (uint32_t[]){0x7FA00001, 0xFFC12345, 0xFF800000, 1, 0x7F7FFFFF, 0x80000000},
           sizeof cart.m);
    memcpy(&cart.wheels[0].radius, &(uint64_t){0xFFF0000000000001}, sizeof(double));
    CHECK_TEXT(tree_of(KEEL_TYPE(Cart), &cart, &copy),
               "{at{xRyR}wheels[{hub{xRyR}radiusR}{hub{xRyR}radiusR}]gaitIpast[III]m[[RRR][RRR]]"
               "names[TT]cube[[[BB][BB]][[BB][BB]]]small[[UU][UU]]grid[[{xRyR}{xRyR}]]debtIserialU"
               "driverE}");
    CHECK(memcmp((const char *)&cart, (const char *)&copy, sizeof cart) == 0);
    CHECK_TEXT(tree_of(KEEL_TYPE(Listed), &cart, &copy), "{hub{xRyR}radiusR}");
    CHECK_TEXT(tree_of(KEEL_TYPE(Gappy), &cart, &copy), "{v[0]Rv[2]Ra[1].xR}");
    CHECK_TEXT(fields_of(KEEL_TYPE(Gappy)), "v[0]:54 v[2]:54 a[1].x:54 ");
    CHECK_TEXT(tree_of(KEEL_TYPE(Gait), &cart, &copy), "I");
    CHECK_TEXT(tree_of(KEEL_TYPE(Frozen), &cart, &copy), "{}");
    const keel_type *split = make("Split", 3,
                                  SCHEMA(0, {.name = "s.a", .scalar = KEEL_SCALAR_U8},
                                         {.name = "t", .scalar = KEEL_SCALAR_U8, .offset = 1},
                                         {.name = "s", .scalar = KEEL_SCALAR_U8, .offset = 2}));
    CHECK_TEXT(tree_of(split, &cart, &copy), "{s.aUtUsU}");
    CHECK_TEXT(fields_of(split), "s.a:41 t:41 s:41 ");
}

static keel_status put(Cart *cart, const char *text, keel_datum datum)
{
    keel_path path;
    keel_status status = keel_path_find(KEEL_TYPE(Cart), text, &path);
    return status == KEEL_OK ? keel_path_write(&path, cart, datum) : status;
}

TEST(what_does_not_fit_is_refused_and_changes_nothing)
{
    static Cart cart;
    static const char zeros[sizeof cart];
    const keel_datum one = keel_datum_int(1);
    const struct {
        const char *path;
        keel_datum datum;
        keel_status status;
        const char *message;
    } cases[] = {
        {"wheels[1].radois", one, KEEL_ERROR_MISSING,
         "Cart.wheels[1] has no member 'radois': the nearest is 'radius'"},
        {"att.x", one, KEEL_ERROR_MISSING, "the nearest is 'at'"},
        {"at.", one, KEEL_ERROR_MISSING, "no member ''"},
        {"wheels[2].radius", one, KEEL_ERROR_ARGUMENT, "Cart.wheels has 2 elements"},
        {"m[1][3]", one, KEEL_ERROR_ARGUMENT, "Cart.m[1] has 3 elements"},
        {"m[-1]", one, KEEL_ERROR_ARGUMENT, "not an index"},
        {"m[4294967296][0]", one, KEEL_ERROR_ARGUMENT, "not an index"},
        {"m[1", one, KEEL_ERROR_ARGUMENT, "not an index"},
        {"m[0][0][0]", one, KEEL_ERROR_TYPE, "Cart.m[0][0] is not an array"},
        {"m.x", one, KEEL_ERROR_TYPE, "is not a struct"},
        {"m[1]", one, KEEL_ERROR_TYPE, "one of its elements"},
        {"at", one, KEEL_ERROR_TYPE, "one of its members"},
        {"past[2]", keel_datum_int(128), KEEL_ERROR_ARGUMENT, "past[2] takes a whole number from"},
        {"past[2]", keel_datum_int(-129), KEEL_ERROR_ARGUMENT, "from -128 to 127"},
        {"debt", keel_datum_uint(1ULL << 63), KEEL_ERROR_ARGUMENT, "whole number"},
        {"serial", keel_datum_int(-1), KEEL_ERROR_ARGUMENT, "from 0 to 18446744073709551615"},
        {"serial", keel_datum_real(0x1p64), KEEL_ERROR_ARGUMENT, "whole number"},
        {"debt", keel_datum_real(0.5), KEEL_ERROR_ARGUMENT, "whole number"},
        {"debt", keel_datum_real(NAN), KEEL_ERROR_ARGUMENT, "whole number"},
        {"at.x", keel_datum_real(1e39), KEEL_ERROR_ARGUMENT, "too large"},
        {"at.x", keel_datum_bool(true), KEEL_ERROR_TYPE, "takes a number, not true or false"},
        {"debt", keel_datum_text("1"), KEEL_ERROR_TYPE, "not text"},
        {"cube[0][0][0]", one, KEEL_ERROR_TYPE, "takes true or false"},
        {"driver", one, KEEL_ERROR_TYPE, "takes an entity"},
        {"gait", keel_datum_text("TROT"), KEEL_ERROR_MISSING, "the nearest is 'trot'"},
        {"names[0]", one, KEEL_ERROR_TYPE, "takes text"},
        {"names[0]", keel_datum_text("12345678"), KEEL_ERROR_ARGUMENT, "room for 7"},
        {"names[0]", keel_datum_text(NULL), KEEL_ERROR_ARGUMENT, "null"},
        {"names[0]",
         {.kind = KEEL_DATUM_TEXT, .text = "a\0b", .length = 3},
         KEEL_ERROR_ARGUMENT,
         "zero byte"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        CHECK_FAILS(put(&cart, cases[i].path, cases[i].datum), cases[i].status, cases[i].message);
    CHECK(memcmp((const char *)&cart, zeros, sizeof cart) == 0);

    CHECK(put(&cart, "debt", keel_datum_real(-0x1p63)) == KEEL_OK && cart.debt == INT64_MIN);
    CHECK(put(&cart, "past[1]", keel_datum_text("BACK")) == KEEL_OK && cart.past[1] == -1);
    CHECK(put(&cart, "at.y", keel_datum_real(0.1)) == KEEL_OK && cart.at.y == 0.1F);
    CHECK(put(&cart, "wheels[0].radius", keel_datum_int(-3)) == KEEL_OK &&
          cart.wheels[0].radius == -3);
    /* Through a double it would round to a tie, and then down. */
    CHECK(put(&cart, "at.x", keel_datum_uint((1ULL << 60) + (1ULL << 36) + 1)) == KEEL_OK &&
          cart.at.x == 0x1.000002p60F);
}

TEST(the_nearest_name_takes_the_fewest_slips)
{
    const char *const names[] = {"talk", "WALK", "position", "poison", NULL, "velocity"};
    const char *const cases[][2] = {{"walk", "WALK"},    {"psoition", "position"},
                                    {"poson", "poison"}, {"the velocity", "velocity"},
                                    {"", "talk"},        {"atlk", "talk"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        CHECK_TEXT(keel_text_nearest(cases[i][0], names, COUNT_OF(names)), cases[i][1]);
    CHECK_TEXT(keel_text_nearest("ba", (const char *[]){"xy", "ab"}, 2), "ab");
    CHECK(!keel_text_nearest("walk", names, 0));
}
