/* Any bytes into a file, and out again. */
#include "tests/snapshot/tape.h"
#include "tests/support/test.h"

#include <keel/snapshot.h>
#include <stdio.h>

static keel_status refuse(void *calls, const void *bytes, size_t size)
{
    (void)bytes, (void)size;
    ++*(int *)calls;
    return KEEL_ERROR_LIMIT;
}

TEST(a_file_is_read_whole_or_until_the_callback_refuses)
{
    static unsigned char bytes[100000];
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (unsigned char)test_random(&seed);
    test_path path = test_make_file();
    int calls = 0;
    CHECK_OK(keel_file_read(path.text, refuse, &calls));
    CHECK_OK(keel_file_replace(path.text, bytes, sizeof bytes));
    tape read = {0};
    CHECK_OK(keel_file_read(path.text, tape_write, &read));
    CHECK(read.bytes.count == sizeof bytes && memcmp(read.bytes.items, bytes, sizeof bytes) == 0);
    tape_release(&read);
    CHECK_FAILS(keel_file_read(path.text, refuse, &calls), KEEL_ERROR_LIMIT, "function failed");
    CHECK_EQUAL(calls, 1);
    CHECK_EQUAL(remove(path.text), 0);
    CHECK_FAILS(keel_file_read(path.text, refuse, &calls), KEEL_ERROR_IO, path.text);
}
