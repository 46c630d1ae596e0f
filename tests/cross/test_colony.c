/* The colony gives the same hashes, the same file and the same table on every platform.
 *
 * ./dev cross passes files between platforms: KEEL_SAVE_TO names the one to leave, and KEEL_OPEN
 * lists those to open as well, with spaces between. */
#include "tests/cross/colony.h"
#include "tests/cross/digest.h"

#include <stdlib.h>
#include <string.h>

enum {
    STEPS_BEFORE_SAVING = 11,
    STEPS_AFTER_SAVING = 13,
    MANY_THREADS = 3
};

KEEL_VIEW(Listed, KEEL_READ(Body, body), KEEL_READ(Life, life), KEEL_READ(Traits, traits));

static void run_until_saving(colony *self, unsigned threads)
{
    colony_open(self, threads);
    colony_populate(self);
    colony_run(self, STEPS_BEFORE_SAVING);
}

static void check_the_rest(colony *self)
{
    CHECK_HASH(digest_world(self->world), COLONY_WHEN_SAVED);
    colony_run(self, STEPS_AFTER_SAVING);
    CHECK_HASH(digest_world(self->world), COLONY_AT_THE_END);

    uint64_t table = 1;
    keel_csv_writer *writer = keel_csv_writer_open(
        KEEL_DESC(keel_csv_writer_desc, .write = digest_bytes, .user = &table));
    CHECK_OK(keel_csv_write_view(writer, self->world, KEEL_VIEW_OF(Listed), NULL, 0));
    CHECK_OK(keel_csv_writer_close(writer));
    CHECK_HASH(table, COLONY_TABLE);
    colony_close(self);
}

static void check_whole_run(unsigned threads)
{
    colony ants;
    run_until_saving(&ants, threads);
    uint64_t file = 1;
    CHECK_OK(keel_world_write(ants.world, digest_bytes, &file));
    CHECK_HASH(file, COLONY_FILE);

    /* A colony that died out, or was never arranged, would agree everywhere and show little. */
    CHECK(keel_entity_count(ants.world) > 500 && keel_clock_read(ants.world).firings > 100);
    CHECK(keel_world_get_arrangement(ants.world)->archetype_count > 3);
    check_the_rest(&ants);
}

TEST(the_colony_has_the_committed_hashes_on_one_thread)
{
    check_whole_run(1);
}

TEST(the_colony_has_the_committed_hashes_on_several_threads)
{
    check_whole_run(2);
    check_whole_run(5);
}

static void check_file(const char *path)
{
    colony ants;
    colony_open(&ants, MANY_THREADS);
    REQUIRE(keel_world_load(ants.world, path, NULL) == KEEL_OK);
    check_the_rest(&ants);
}

TEST(a_saved_colony_opens_and_goes_on_alike)
{
    /* NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread runs yet. */
    const char *kept = getenv("KEEL_SAVE_TO"), *others = getenv("KEEL_OPEN");
    test_path own = test_make_file();
    colony ants;
    run_until_saving(&ants, 1);
    CHECK_OK(keel_world_save(ants.world, own.text));
    if (kept)
        CHECK_OK(keel_world_save(ants.world, kept));
    colony_close(&ants);
    check_file(own.text);
    CHECK_EQUAL(remove(own.text), 0);

    char path[256];
    for (int length; others && sscanf(others, "%255s%n", path, &length) == 1; others += length) {
        printf("\nopening %s\n", path);
        check_file(path);
    }
}
