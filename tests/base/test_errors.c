/* Errors, the checks on descriptors and names, and the version. */
#include "base/check.h"
#include "base/error.h"
#include "tests/support/test.h"

#include <keel/version.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

typedef struct first_desc {
    size_t struct_size, speed;
} first_desc;

typedef struct present_desc {
    size_t struct_size, speed, added;
} present_desc;

typedef struct later_desc {
    size_t struct_size, speed, added, unknown;
} later_desc;

static keel_status read_desc(present_desc *ours, const void *theirs)
{
    memset(ours, 0xff, sizeof *ours);
    return KEEL_DESC_READ(present_desc, speed, ours, theirs);
}

TEST(a_message_can_quote_the_one_before_it)
{
    keel_error_set(KEEL_ERROR_IO, "disk %d is full", 2);
    CHECK_EQUAL(keel_error_set(KEEL_ERROR_SYSTEM, "save: %s", keel_error_message()),
                KEEL_ERROR_SYSTEM);
    CHECK_TEXT(keel_error_message(), "save: disk 2 is full");
    CHECK_EQUAL(keel_error_status(), KEEL_ERROR_SYSTEM);
}

TEST(a_long_message_is_cut)
{
    keel_error_set(KEEL_ERROR_SYSTEM, "%5000d", 1);
    CHECK_EQUAL(strlen(keel_error_message()), KEEL_MESSAGE_SIZE - 1);
}

static void *fail_and_save(void *errors)
{
    keel_error_save(errors);
    keel_error_set(KEEL_ERROR_LIMIT, "theirs");
    keel_error_save((keel_error *)errors + 1);
    return NULL;
}

TEST(each_thread_has_its_own_error_and_can_hand_it_over)
{
    test_need_threads();
    keel_error errors[2];
    keel_error_set(KEEL_ERROR_IO, "ours");
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, fail_and_save, errors) == 0);
    pthread_join(thread, NULL);
    CHECK_TEXT(errors[0].message, "");
    CHECK_TEXT(keel_error_message(), "ours");
    CHECK_FAILS(keel_error_raise(&errors[1]), KEEL_ERROR_LIMIT, "theirs");
}

TEST(fields_that_an_older_descriptor_lacks_are_zero)
{
    present_desc ours;
    CHECK_OK(read_desc(&ours, NULL));
    CHECK(ours.speed == 0 && ours.added == 0);
    CHECK_OK(read_desc(&ours, &(first_desc){sizeof(first_desc), 7}));
    CHECK(ours.speed == 7 && ours.added == 0);
    CHECK_OK(read_desc(&ours, &(present_desc){0, 7, 8}));
    CHECK(ours.speed == 7 && ours.added == 0);
}

TEST(a_newer_descriptor_is_refused_only_if_it_sets_an_unknown_field)
{
    present_desc ours;
    CHECK_OK(read_desc(&ours, &(later_desc){sizeof(later_desc), 7, 8, 0}));
    CHECK(ours.speed == 7 && ours.added == 8);
    later_desc later = {sizeof later, 7, 8, 9};
    CHECK_FAILS(read_desc(&ours, &later), KEEL_ERROR_ARGUMENT, "later release");
}

TEST(an_impossible_descriptor_size_is_refused)
{
    present_desc ours;
    first_desc theirs = {sizeof theirs - 1, 0};
    CHECK_FAILS(read_desc(&ours, &theirs), KEEL_ERROR_ARGUMENT, "sizeof(present_desc)");
    theirs.struct_size = SIZE_MAX;
    CHECK_FAILS(read_desc(&ours, &theirs), KEEL_ERROR_ARGUMENT, "sizeof(present_desc)");
}

TEST(names_are_refused_when_empty_or_past_the_limit)
{
    char name[KEEL_MAX_NAME + 2] = "";
    CHECK_FAILS(keel_name_check(NULL, "system"), KEEL_ERROR_ARGUMENT, "a system needs a name");
    CHECK_FAILS(keel_name_check(name, "type"), KEEL_ERROR_ARGUMENT, "a type needs a name");
    memset(name, 'x', KEEL_MAX_NAME);
    CHECK_OK(keel_name_check(name, "type"));
    name[KEEL_MAX_NAME] = 'x';
    CHECK_FAILS(keel_name_check(name, "type"), KEEL_ERROR_LIMIT, "longer than 255");
}

TEST(the_library_the_headers_and_the_package_agree_on_the_version)
{
    CHECK_EQUAL(keel_version(), KEEL_VERSION);
    CHECK_TEXT(keel_version_text(), PACKAGE_VERSION);
}

TEST(a_stream_takes_the_bytes_or_says_why_not)
{
    char text[8] = "";
    test_path path = test_make_file();
    FILE *file = fopen(path.text, "wb");
    REQUIRE(file);
    CHECK_OK(keel_file_write(file, "keel", 4));
    CHECK_OK(keel_file_write(file, NULL, 0));
    CHECK_FAILS(keel_file_write(file, NULL, 1), KEEL_ERROR_ARGUMENT, "bytes");
    CHECK_EQUAL(fclose(file), 0);
    file = fopen(path.text, "rb");
    REQUIRE(file);
    CHECK_FAILS(keel_file_write(file, "x", 1), KEEL_ERROR_IO, "cannot write: ");
    clearerr(file);
    CHECK_EQUAL(fread(text, 1, sizeof text - 1, file), 4);
    CHECK_TEXT(text, "keel");
    CHECK_EQUAL(fclose(file), 0);
    CHECK_EQUAL(remove(path.text), 0);
    CHECK_FAILS(keel_file_write(NULL, "x", 1), KEEL_ERROR_ARGUMENT, "FILE");
}
