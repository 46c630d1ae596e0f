/* Journals, and failing allocations in turn. */
#include "tests/loop/fixture.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

keel_status journal_write(void *log, const void *bytes, size_t size)
{
    journal *to = log;
    if (size >= sizeof to->text - to->size)
        return keel_error_set(KEEL_ERROR_IO, "the journal is full");
    memcpy(to->text + to->size, bytes, size);
    to->size += size;
    to->text[to->size] = '\0';
    return KEEL_OK;
}

void journal_add(journal *log, const char *format, ...)
{
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    journal_write(log, text, strlen(text));
}

static void note(keel_world *world, keel_entity entity, const void *event, void *log)
{
    (void)entity;
    journal_add(log, "%d@%g ", ((const Note *)event)->number, keel_clock_time(world));
}

keel_world *noting_world(journal *log, const keel_world_desc *desc)
{
    keel_world *world = keel_world_create(desc);
    REQUIRE(world);
    CHECK_OK(keel_timer_set_handler(world, KEEL_TYPE(Note), note, log));
    return world;
}

void fail_each_allocation(keel_status (*scenario)(const keel_allocator *allocator))
{
    for (long successes = 0;; successes++) {
        test_allocator memory;
        test_allocator_init(&memory);
        test_allocator_fail(&memory, successes, false);
        keel_status status = scenario(&memory.allocator);
        CHECK_EQUAL(memory.bytes, 0);
        if (!memory.refused) {
            CHECK_OK(status);
            CHECK(successes > 0);
            return;
        }
        CHECK_EQUAL(status, KEEL_ERROR_MEMORY);
    }
}
