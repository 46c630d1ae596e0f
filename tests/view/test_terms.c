/* What each kind of term yields, and which views are refused. */
#include "tests/world/fixture.h"

KEEL_VIEW(Lonely, KEEL_READ(Apple, apple), KEEL_WITHOUT(Berry));
KEEL_VIEW(Maybe, KEEL_READ(Apple, apple), KEEL_OPTIONAL(KEEL_READ(Berry, berry)));
KEEL_VIEW(Any, KEEL_EITHER(KEEL_READ(Apple, apple), KEEL_READ(Berry, berry)));

/* The rows of a view, as the decimal digits of the entities' places in `five`, from 1. */
#define DIGITS_OF(world, View, five) digits_of((world), KEEL_VIEW_OF(View), (five))

static int digits_of(keel_world *world, const keel_view *view, const keel_entity *five)
{
    int digits = 0;
    keel_loop *loop = keel_loop_begin(world, view);
    for (keel_chunk_list batch; (batch = keel_loop_next(loop)).count;) {
        for (size_t i = 0; i < batch.count; i++) {
            const keel_chunk *chunk =
                (const void *)((const char *)batch.chunks + i * keel_view_chunk_size(view));
            for (size_t row = 0; row < chunk->count; row++)
                digits = 10 * digits + 1 + (int)(chunk->entities[row].bits - five[0].bits);
        }
    }
    return digits;
}

static keel_world *open_five(keel_entity *five)
{
    keel_world *world = fixture_open(1);
    CHECK_OK(keel_entity_spawn_many(world, 5, NULL, 0, five));
    for (int32_t i = 0; i < 5; i++) {
        if (i != 3)
            KEEL_SET(world, five[i], Apple, i);
        if (i != 1)
            KEEL_SET(world, five[i], Berry, 10 * i);
    }
    return world;
}

TEST(required_excluded_optional_and_either_terms_pick_their_entities)
{
    keel_entity five[5];
    keel_world *world = open_five(five);
    CHECK_EQUAL(DIGITS_OF(world, Pairs, five), 135);
    CHECK_EQUAL(DIGITS_OF(world, Lonely, five), 2);
    CHECK_EQUAL(DIGITS_OF(world, Maybe, five), 1235);
    CHECK_EQUAL(DIGITS_OF(world, Any, five), 12354);
    KEEL_EACH_ROW(world, Maybe, maybe, i)
        CHECK(maybe.apple[i] == 1 ? !maybe.berry
                                  : maybe.berry && maybe.berry[i] == 10 * maybe.apple[i]);
    fixture_close(world);
}

KEEL_VIEW(BerriesFirst, KEEL_WITH(Berry), KEEL_READ(Apple, apple));

TEST(the_smallest_storage_drives_and_ties_go_by_term_order)
{
    keel_entity five[5];
    keel_world *world = open_five(five);
    KEEL_DELETE(world, five[0], Berry);
    KEEL_SET(world, five[0], Berry, 0);
    CHECK_EQUAL(DIGITS_OF(world, Pairs, five), 135);
    CHECK_EQUAL(DIGITS_OF(world, BerriesFirst, five), 531);
    const Apple *apples = keel_storage_column(world, KEEL_TYPE(Apple)).values;
    KEEL_EACH(world, BerriesFirst, chunk)
        CHECK(chunk.apple == apples + chunk.first_row);
    KEEL_SPAWN(world, KEEL_VALUE(Apple));
    CHECK_EQUAL(DIGITS_OF(world, Pairs, five), 531);
    fixture_close(world);
}

TEST(a_lookup_or_a_list_takes_only_live_members)
{
    keel_entity five[5];
    keel_world *world = open_five(five);
    Pairs pair;
    CHECK_OK(keel_entity_despawn(world, five[0]));
    KEEL_SPAWN(world, KEEL_VALUE(Apple), KEEL_VALUE(Berry));
    REQUIRE(KEEL_LOOKUP(world, Pairs, five[2], &pair));
    CHECK(pair.count == 1 && pair.entities->bits == five[2].bits && *pair.berry == 20);
    CHECK(!KEEL_LOOKUP(world, Pairs, five[0], &pair) && !KEEL_LOOKUP(world, Pairs, five[1], &pair));
    CHECK(!KEEL_LOOKUP(world, Pairs, KEEL_NO_ENTITY, &pair));
    const keel_entity list[] = {five[4], five[0], KEEL_NO_ENTITY, five[2],
                                five[3], five[4], {INT32_MAX}};
    int digits = 0;
    KEEL_EACH_OF(world, Pairs, list, COUNT_OF(list), pairs, i)
        digits = 10 * digits + pairs.apple[i];
    CHECK_EQUAL(digits, 424);
    CHECK_OK(keel_ctx_status(world));
    CHECK_NULL_FAILS(keel_view_lookup(world, KEEL_VIEW_OF(Pairs), five[2], NULL),
                     KEEL_ERROR_ARGUMENT, "null");
    CHECK_NULL_FAILS(keel_loop_begin_list(world, KEEL_VIEW_OF(Pairs), NULL, 1), KEEL_ERROR_ARGUMENT,
                     "null");
    fixture_close(world);
}

KEEL_VIEW(Pegasus, KEEL_WRITE(Apple, speed), KEEL_READ(Berry, horn));
KEEL_VIEW(Thawed, KEEL_WITHOUT(Date));
KEEL_VIEW(Statue, KEEL_WITH(Frozen), KEEL_NESTED(Pegasus, pegasus), KEEL_NESTED(Thawed, thawed));
KEEL_VIEW(Deep, KEEL_OPTIONAL(KEEL_READ(Cherry, cherry)), KEEL_NESTED(Statue, statue));
KEEL_VIEW(Flat, KEEL_WITH(Frozen), KEEL_WRITE(Apple, speed), KEEL_READ(Berry, horn),
          KEEL_WITHOUT(Date));

static void try_each_type(keel_ctx *ctx)
{
    keel_entity entity = *(keel_entity *)keel_ctx_user(ctx);
    CHECK(KEEL_GET_MUTABLE(ctx, entity, Apple) && KEEL_GET(ctx, entity, Berry));
    CHECK(KEEL_HAS(ctx, entity, Frozen) && !KEEL_HAS(ctx, entity, Date));
    CHECK_OK(keel_ctx_status(ctx));
    CHECK(!KEEL_GET_MUTABLE(ctx, entity, Berry) && !KEEL_GET(ctx, entity, Cherry));
}

TEST(a_nested_view_yields_and_borrows_what_its_flat_terms_do)
{
    keel_entity five[5];
    keel_world *world = open_five(five);
    for (size_t i = 1; i < 5; i++)
        KEEL_SET(world, five[i], Frozen);
    CHECK_EQUAL(DIGITS_OF(world, Flat, five), 35);
    CHECK_EQUAL(DIGITS_OF(world, Statue, five), 35);
    CHECK_EQUAL(DIGITS_OF(world, Deep, five), 35);
    KEEL_EACH_ROW(world, Deep, deep, i) {
        const Pegasus *inner = &deep.statue.pegasus;
        CHECK(inner->count == deep.count && inner->entities == deep.entities && !deep.cherry);
        CHECK_EQUAL(inner->horn[i], 10 * inner->speed[i]);
    }
    CHECK_EQUAL(keel_view_chunk_size(KEEL_VIEW_OF(Deep)), sizeof(Deep));
    CHECK_FAILS(KEEL_RUN(world, try_each_type, .user = &five[2], .view = KEEL_VIEW_OF(Flat)),
                KEEL_ERROR_ACCESS, "write 'Berry'");
    CHECK_FAILS(KEEL_RUN(world, try_each_type, .user = &five[2], .view = KEEL_VIEW_OF(Statue)),
                KEEL_ERROR_ACCESS, "write 'Berry'");
    fixture_close(world);
}

KEEL_VIEW(Outdoors, KEEL_READ(Weather, weather), KEEL_WRITE(Apple, apple));
KEEL_VIEW(Sky, KEEL_WRITE(Weather, weather));
KEEL_VIEW(Indoors, KEEL_WITH(Apple), KEEL_WITHOUT(Weather));
KEEL_VIEW(Anywhere, KEEL_WITH(Apple), KEEL_OPTIONAL(KEEL_READ(Weather, weather)));

TEST(a_unique_is_a_term_with_one_value)
{
    keel_entity five[5];
    keel_world *world = open_five(five);
    Sky sky;
    CHECK_NULL_FAILS(keel_view_count(world, KEEL_VIEW_OF(Outdoors)), KEEL_ERROR_MISSING,
                     "'Weather'");
    CHECK_EQUAL(DIGITS_OF(world, Indoors, five), 1235);
    KEEL_EACH(world, Anywhere, chunk)
        CHECK(!chunk.weather);
    CHECK_OK(KEEL_SET_UNIQUE(world, Weather, 5));
    CHECK(keel_view_is_empty(world, KEEL_VIEW_OF(Indoors)));
    KEEL_EACH(world, Anywhere, chunk)
        CHECK(chunk.weather == KEEL_GET_UNIQUE(world, Weather));
    KEEL_EACH_ROW(world, Sky, chunk, i)
        chunk.weather[i] *= 2;
    KEEL_EACH_ROW(world, Outdoors, chunk, i)
        chunk.apple[i] += *chunk.weather;
    CHECK_EQUAL(VALUE_OF(world, five[4], Apple), 14);
    CHECK(KEEL_LOOKUP(world, Sky, KEEL_NO_ENTITY, &sky) && *sky.weather == 10);
    CHECK(!KEEL_LOOKUP(world, Sky, five[0], &sky));
    fixture_close(world);
}

/* clang-format off */
#define EIGHT(f, row) f(row##0) f(row##1) f(row##2) f(row##3) f(row##4) f(row##5) f(row##6) f(row##7)
#define THIRTY_TWO(f) EIGHT(f, 0) EIGHT(f, 1) EIGHT(f, 2) EIGHT(f, 3)
#define DECLARE(n) typedef int32_t Part##n; KEEL_COMPONENT(Part##n);
#define TERM(n) , KEEL_READ(Part##n, part##n)
#define VALUE(n) , KEEL_VALUE(Part##n, 0##n)
#define VIEW(...) KEEL_VIEW(__VA_ARGS__)
#define SPAWN(...) KEEL_SPAWN(__VA_ARGS__)
THIRTY_TWO(DECLARE)
VIEW(Ten EIGHT(TERM, 0) TERM(10) TERM(11));
VIEW(Wide THIRTY_TWO(TERM));
KEEL_VIEW(Widest, KEEL_NESTED(Wide, left), KEEL_NESTED(Wide, right));
KEEL_VIEW(TooWide, KEEL_NESTED(Widest, widest), KEEL_WITH(Apple));

static void spawn_parts(keel_world *world)
{
    SPAWN(world EIGHT(VALUE, 0) EIGHT(VALUE, 1));
    SPAWN(world THIRTY_TWO(VALUE));
}
/* clang-format on */

TEST(views_of_ten_thirty_two_and_sixty_four_terms_run)
{
    keel_world *world = fixture_open(1);
    int sum = 0;
    spawn_parts(world);
    spawn_parts(world);
    KEEL_EACH_ROW(world, Ten, ten, i)
        sum += ten.part01[i] + ten.part11[i];
    CHECK_EQUAL(sum, 4 * 10);
    KEEL_EACH_ROW(world, Wide, wide, i)
        sum += wide.part37[i];
    KEEL_EACH_ROW(world, Widest, widest, i)
        sum += widest.left.part01[i] + widest.right.part37[i];
    CHECK_EQUAL(sum, 40 + 2 * 31 + 2 * 32);
    CHECK_NULL_FAILS(keel_view_register(KEEL_VIEW_OF(TooWide)), KEEL_ERROR_LIMIT, "'TooWide'");
    fixture_close(world);
}

KEEL_VIEW(Aliased, KEEL_READ(Apple, before), KEEL_NESTED(Pegasus, pegasus));
KEEL_VIEW(Torn, KEEL_WITH(Apple), KEEL_WITHOUT(Apple));
KEEL_VIEW(Vague, KEEL_OPTIONAL(KEEL_READ(Apple, apple)),
          KEEL_EITHER(KEEL_WITH(Berry), KEEL_WITHOUT(Date)));
KEEL_VIEW(Idle, KEEL_WITH(Apple), KEEL_OPTIONAL(KEEL_WITH(Berry)));
KEEL_VIEW(Loose, KEEL_WITH(Cherry), KEEL_OPTIONAL(KEEL_NESTED(Pairs, pairs)));
KEEL_VIEW(OfEvents, KEEL_READ(Hit, hit));
KEEL_VIEW(Rewiring, KEEL_WRITE(keel_node, node));

TEST(contradictory_views_are_refused_by_name_wherever_they_are_used)
{
    const struct {
        const keel_view *view;
        keel_status status;
        const char *reason;
    } cases[] = {{KEEL_VIEW_OF(Aliased), KEEL_ERROR_CONFLICT, "'Apple'"},
                 {KEEL_VIEW_OF(Torn), KEEL_ERROR_CONFLICT, "'Apple'"},
                 {KEEL_VIEW_OF(Thawed), KEEL_ERROR_ARGUMENT, "lead its join"},
                 {KEEL_VIEW_OF(Vague), KEEL_ERROR_ARGUMENT, "lead its join"},
                 {KEEL_VIEW_OF(Idle), KEEL_ERROR_ARGUMENT, "no column"},
                 {KEEL_VIEW_OF(Loose), KEEL_ERROR_ARGUMENT, "nested"},
                 {KEEL_VIEW_OF(OfEvents), KEEL_ERROR_TYPE, "'Hit'"},
                 {KEEL_VIEW_OF(Rewiring), KEEL_ERROR_TYPE, "'keel_node'"},
                 {&(keel_view){.name = "Bare"}, KEEL_ERROR_ARGUMENT, "no terms"},
                 {&(keel_view){0, 0, "Untyped", &(keel_term){0}, 1}, KEEL_ERROR_ARGUMENT, "null"},
                 {&(keel_view){0, 0, "Odd", &(keel_term){.kind = (keel_term_kind)99}, 1},
                  KEEL_ERROR_ARGUMENT, "unknown"},
                 {&(keel_view){0, 0, "Or", &(keel_term){.presence = KEEL_PRESENCE_OR}, 1},
                  KEEL_ERROR_ARGUMENT, "EITHER"},
                 {&(keel_view){0, 0, "Long", (keel_term[65]){{0}}, 65}, KEEL_ERROR_LIMIT, "64"}};
    keel_world *world = fixture_open(1);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const keel_view *view = cases[i].view;
        CHECK_REFUSED(STATUS_OF(keel_view_register(view)), cases[i].status, view->name,
                      cases[i].reason);
        CHECK_EQUAL(keel_view_chunk_size(view), 0);
        CHECK(!keel_loop_next(keel_loop_begin(world, view)).count);
        CHECK_FAILS(keel_ctx_status(world), cases[i].status, view->name);
        CHECK_REFUSED(KEEL_RUN(world, try_each_type, .view = view), cases[i].status,
                      "'try_each_type'", view->name);
        CHECK_FAILS(KEEL_RUN(world, try_each_type, .split = view), cases[i].status, view->name);
        keel_ctx_status(world);
    }
    CHECK_NULL_FAILS(keel_view_register(NULL), KEEL_ERROR_ARGUMENT, "null");
    fixture_close(world);
}

TEST(views_nest_to_the_stated_depth_and_never_in_themselves)
{
    const keel_view *view = KEEL_VIEW_OF(Apples);
    keel_term term = {.kind = KEEL_TERM_VIEW};
    keel_view outer = {.name = "Outer", .terms = &term, .term_count = 1};
    int depth = 0;
    for (; view && depth < 100; depth++) {
        term.view = view;
        view = keel_view_register(&outer);
        CHECK(view == keel_view_register(&outer));
    }
    CHECK_EQUAL(depth, KEEL_MAX_NESTING);
    term.view = &outer;
    CHECK_NULL_FAILS(keel_view_register(&outer), KEEL_ERROR_LIMIT, "'Outer'");
}
