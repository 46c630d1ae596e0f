/* Tallies. One counts the changes of a property, and a census counts who has each value now. The
 * model does no counting of its own, and one call writes both as a CSV table. */
#include <keel/keel.h>
#include <stdio.h>

typedef enum {
    WELL,
    ILL,
    IMMUNE
} Status;
KEEL_ENUM(Status, ("well")WELL, ("ill")ILL, ("immune")IMMUNE);
KEEL_COMPONENT(Status);
KEEL_KIND(Person, KEEL_DEFAULT(Status, WELL));

static keel_status show(keel_world *world)
{
    KEEL_TALLY(world, "changes", Person, KEEL_OLD_KEY(Status), KEEL_KEY(Status));
    KEEL_CENSUS(world, "people", Person, KEEL_KEY(Status));

    for (int i = 0; i < 100; i++) {
        keel_entity person = KEEL_SPAWN_KIND(world, Person);
        if (i < 30)
            KEEL_SET(world, person, Status, ILL);
        if (i < 10 || i >= 95)
            KEEL_SET(world, person, Status, IMMUNE);
    }
    if (keel_ctx_status(world) != KEEL_OK)
        return keel_error_status();

    keel_csv_writer *table = keel_csv_writer_open(
        KEEL_DESC(keel_csv_writer_desc, .write = keel_file_write, .user = stdout));
    if (!table)
        return keel_error_status();
    /* With a period, the driver would write these rows at each multiple of that time. */
    keel_csv_write_tallies(table, world, KEEL_DESC(keel_csv_tallies_desc, .period = 0));
    return keel_csv_writer_close(table); /* It also reports a write that failed. */
}

int main(void)
{
    keel_world *world = KEEL_WORLD();
    keel_status status = world ? show(world) : keel_error_status();
    if (status != KEEL_OK)
        fprintf(stderr, "%s\n", keel_error_message());
    keel_world_destroy(world);
    return status != KEEL_OK;
}
