/* Files: new processes, and saves that go wrong.
 *
 * The program is linked with --wrap, so the library's write(), fsync() and rename() come here. */
#include "tests/snapshot/scene.h"
#include "tests/snapshot/tape.h"
#include "tests/support/test.h"

/* test_files_windows.c has the same for Windows. */
#ifndef _WIN32

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#if defined(__linux__) && !defined(KEEL_PORTABLE)
#include <sys/xattr.h>
#define HAS_ATTRIBUTES
#endif

typedef enum fault {
    FAULT_NONE,
    FAULT_STUTTER, /* Every other call is interrupted, and each write is short. */
    FAULT_FULL,    /* Call number `fault_at` fails. */
    FAULT_KILL     /* The process dies at that call. */
} fault;

static fault planned;
static long fault_at, calls;

/* Whether this call is to fail, with errno set. */
static bool strike(bool can_be_interrupted)
{
    if (planned == FAULT_NONE)
        return false;
    long call = calls++;
    if (planned == FAULT_KILL && call == fault_at)
        raise(SIGKILL);
    errno = planned == FAULT_FULL ? ENOSPC : EINTR;
    return planned == FAULT_FULL ? call == fault_at
                                 : planned == FAULT_STUTTER && can_be_interrupted && call % 2;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
 */
ssize_t __real_write(int file, const void *bytes, size_t size);
ssize_t __wrap_write(int file, const void *bytes, size_t size);
int __real_fsync(int file);
int __wrap_fsync(int file);
int __real_rename(const char *from, const char *to);
int __wrap_rename(const char *from, const char *to);

ssize_t __wrap_write(int file, const void *bytes, size_t size)
{
    if (strike(true))
        return -1;
    return __real_write(file, bytes, planned == FAULT_STUTTER && size > 5 ? size / 3 : size);
}

int __wrap_fsync(int file)
{
    return strike(true) ? -1 : __real_fsync(file);
}

int __wrap_rename(const char *from, const char *to)
{
    return strike(false) ? -1 : __real_rename(from, to);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
 */

static keel_status save_with(fault kind, long at, keel_world *world, const char *path)
{
    planned = kind;
    fault_at = at;
    calls = 0;
    keel_status status = keel_world_save(world, path);
    planned = FAULT_NONE;
    return status;
}

typedef struct folder {
    char path[32], file[64];
} folder;

static folder make_folder(void)
{
    folder made = {"snapshot-test-XXXXXX", ""};
    REQUIRE(mkdtemp(made.path));
    snprintf(made.file, sizeof made.file, "%s/world.keel", made.path);
    return made;
}

/* Returns how many files it had. */
static int remove_folder(const folder *done)
{
    int count = 0;
    DIR *listing = opendir(done->path);
    REQUIRE(listing);
    /* NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this listing. */
    for (const struct dirent *entry; (entry = readdir(listing));)
        count += unlinkat(dirfd(listing), entry->d_name, 0) == 0;
    closedir(listing);
    CHECK_EQUAL(rmdir(done->path), 0);
    return count;
}

static uint64_t hash_of_file(const char *path)
{
    keel_world *world = scene_create_bare(NULL, NULL);
    CHECK_OK(keel_world_load(world, path, NULL));
    uint64_t hash = hash_of(world);
    keel_world_destroy(world);
    return hash;
}

TEST(a_file_from_another_process_goes_on_alike_on_other_threads)
{
    test_need_fork();
    folder place = make_folder();
    long child = test_fork();
    if (child == 0)
        _Exit(keel_world_save(scene_create(NULL, NULL, 10).world, place.file) != KEEL_OK);
    CHECK_EQUAL(test_wait(child), 0);

    scene unbroken = scene_create(NULL, NULL, 10);
    scene resumed =
        scene_create_empty(&(keel_world_desc){.threads = 3, .force_sharing = true}, NULL);
    CHECK_OK(keel_world_load(resumed.world, place.file, NULL));
    for (int frame = 10; frame < 20; frame++) {
        CHECK(!scene_run(unbroken, 1) && !scene_run(resumed, 1));
        CHECK_EQUAL(hash_of(resumed.world), hash_of(unbroken.world));
    }
    keel_world_destroy(unbroken.world);
    keel_world_destroy(resumed.world);
    CHECK_EQUAL(remove_folder(&place), 1);
}

/* A type that only its own test registers: an `int32_t` for each letter of `fields`. */
static const keel_type *register_letters(const char *name, const char *fields)
{
    keel_field described[3];
    char names[3][2] = {{0}};
    size_t count = strlen(fields);
    for (size_t i = 0; i < count; i++) {
        names[i][0] = fields[i];
        described[i] = (keel_field){names[i], KEEL_SCALAR_I32, i * sizeof(int32_t), 1};
    }
    return keel_type_register(&(keel_type){
        .name = name, .size = count * sizeof(int32_t), .fields = described, .field_count = count});
}

TEST(a_program_with_more_types_and_fields_in_another_order_loads_a_file)
{
    test_need_fork();
    folder place = make_folder();
    keel_world *world = keel_world_create(&(keel_world_desc){.threads = 1});
    keel_entity entity = KEEL_SPAWN(world);
    long child = test_fork();
    if (child == 0) {
        keel_value a = {register_letters("LetterA", "xy"), (int32_t[]){1, 2}};
        keel_value b = {register_letters("LetterB", "z"), (int32_t[]){3}};
        _Exit(keel_component_set(world, entity, a) || keel_component_set(world, entity, b) ||
              keel_world_save(world, place.file));
    }
    CHECK_EQUAL(test_wait(child), 0);

    const keel_type *c = register_letters("LetterC", "z");
    const keel_type *b = register_letters("LetterB", "z");
    const keel_type *a = register_letters("LetterA", "ywx");
    CHECK_OK(keel_storage_set_default(world, (keel_value){a, (int32_t[]){7, 8, 9}}));
    CHECK_OK(keel_world_load(world, place.file, NULL));
    const int32_t *first = keel_component_get(world, entity, a);
    const int32_t *second = keel_component_get(world, entity, b);
    CHECK(first && first[0] == 2 && first[1] == 8 && first[2] == 1);
    CHECK(second && second[0] == 3 && !keel_component_get(world, entity, c));
    keel_world_destroy(world);
    CHECK_EQUAL(remove_folder(&place), 1);
}

TEST(short_and_interrupted_writes_still_save_everything)
{
    folder place = make_folder();
    scene run = scene_create(NULL, NULL, 3);
    CHECK_OK(save_with(FAULT_STUTTER, 0, run.world, place.file));
    CHECK(calls > 30);
    CHECK_EQUAL(hash_of_file(place.file), hash_of(run.world));
    keel_world_destroy(run.world);
    CHECK_EQUAL(remove_folder(&place), 1);
}

TEST(a_save_that_fails_at_any_call_leaves_the_old_file_and_no_other)
{
    folder place = make_folder();
    scene run = scene_create(NULL, NULL, 3);
    CHECK_OK(keel_world_save(run.world, place.file));
    uint64_t old = hash_of(run.world);
    CHECK_OK(scene_run(run, 1));
    long at = 0;
    for (; save_with(FAULT_FULL, at, run.world, place.file) != KEEL_OK; at++) {
        CHECK_EQUAL(keel_error_status(), KEEL_ERROR_IO);
        CHECK_CONTAINS(keel_error_message(), "world.keel: cannot ");
        CHECK_CONTAINS(keel_error_message(), "No space left");
        CHECK_EQUAL(hash_of_file(place.file), old);
    }
    CHECK(at >= 8);
    CHECK_EQUAL(hash_of_file(place.file), hash_of(run.world));
    keel_world_destroy(run.world);
    CHECK_EQUAL(remove_folder(&place), 1);
}

TEST(a_save_that_is_killed_at_any_call_leaves_one_whole_file)
{
    test_need_fork();
    folder place = make_folder();
    scene run = scene_create(NULL, NULL, 3);
    CHECK_OK(keel_world_save(run.world, place.file));
    uint64_t old = hash_of(run.world);
    CHECK_OK(scene_run(run, 1));
    long at = 0;
    for (; hash_of_file(place.file) == old; at++) {
        long child = test_fork();
        if (child == 0)
            _Exit(save_with(FAULT_KILL, at, run.world, place.file));
        REQUIRE(test_wait(child) == TEST_CHILD_KILLED);
    }
    CHECK(at >= 8);
    CHECK_EQUAL(hash_of_file(place.file), hash_of(run.world));
    keel_world_destroy(run.world);
    remove_folder(&place);
}

TEST(a_save_keeps_the_permissions_and_follows_a_link)
{
    folder place = make_folder();
    char link[64];
    snprintf(link, sizeof link, "%s/link", place.path);
    scene run = scene_create(NULL, NULL, 1);
    CHECK_OK(keel_world_save(run.world, place.file));
    REQUIRE(chmod(place.file, 0600) == 0 && symlink("world.keel", link) == 0);
    CHECK_OK(scene_run(run, 1));
    CHECK_OK(keel_world_save(run.world, link));
    struct stat facts;
    CHECK(stat(place.file, &facts) == 0 && (facts.st_mode & 0777) == 0600);
    CHECK_EQUAL(hash_of_file(place.file), hash_of(run.world));
    keel_world_destroy(run.world);
    CHECK_EQUAL(remove_folder(&place), 2);
}

enum {
    SOME_USER = 1234,
    OTHER_USER = 1235
};

/* Saves to the folder's file in a child, which gives up root if it has it. */
static keel_status save_as_user(const folder *place, bool strict)
{
    REQUIRE(chmod(place->path, 0777) == 0);
    long child = test_fork();
    if (child == 0) {
        if (chdir(place->path) || (!geteuid() && (setgid(SOME_USER) || setuid(SOME_USER))))
            abort();
        keel_world *world =
            keel_world_create(KEEL_DESC(keel_world_desc, .threads = 1, .strict = strict));
        _Exit(keel_world_save(world, "world.keel"));
    }
    int result = test_wait(child);
    REQUIRE(result >= 0);
    return (keel_status)result;
}

TEST(a_save_does_not_replace_a_read_only_file)
{
    test_need_fork();
    folder place = make_folder();
    CHECK_OK(save_as_user(&place, false));
    struct stat before, after;
    REQUIRE(chmod(place.file, 0444) == 0 && stat(place.file, &before) == 0);
    CHECK_EQUAL(save_as_user(&place, false), KEEL_ERROR_IO);
    CHECK(stat(place.file, &after) == 0 && after.st_ino == before.st_ino);
    CHECK_EQUAL(remove_folder(&place), 1);
}

TEST(a_save_keeps_the_owner_and_the_attributes)
{
    test_need_fork();
    folder place = make_folder();
    keel_world *world = keel_world_create(NULL);
    CHECK_OK(keel_world_save(world, place.file));
    /* Only root can give a file away. */
    bool given = chown(place.file, OTHER_USER, OTHER_USER) == 0;
#ifdef HAS_ATTRIBUTES
    bool marked = setxattr(place.file, "user.level", "3", 1, 0) == 0;
#endif
    CHECK_OK(keel_world_save(world, place.file));
#ifdef HAS_ATTRIBUTES
    if (marked)
        CHECK_EQUAL(getxattr(place.file, "user.level", NULL, 0), 1);
    else
        SKIP_PART("this file system has no user attributes");
#else
    SKIP_PART("this build does not copy user attributes");
#endif
    struct stat facts;
    REQUIRE(stat(place.file, &facts) == 0);
    CHECK_EQUAL(facts.st_uid, given ? OTHER_USER : geteuid());
    if (given) {
        CHECK_EQUAL(facts.st_gid, OTHER_USER);
        REQUIRE(chmod(place.file, 0662) == 0);
        CHECK_EQUAL(save_as_user(&place, true), KEEL_ERROR_IO);
        CHECK_OK(save_as_user(&place, false));
        CHECK(stat(place.file, &facts) == 0 && (facts.st_mode & 0777) == 0622);
    } else {
        SKIP_PART("only root can give a file to another user");
    }
    keel_world_destroy(world);
    CHECK_EQUAL(remove_folder(&place), 1);
}

TEST(a_save_keeps_a_link_that_leads_nowhere_yet_or_to_itself)
{
    folder place = make_folder();
    char link[64], loop[64];
    snprintf(link, sizeof link, "%s/link", place.path);
    snprintf(loop, sizeof loop, "%s/loop", place.path);
    REQUIRE(symlink("world.keel", link) == 0 && symlink("loop", loop) == 0);
    keel_world *world = keel_world_create(NULL);
    CHECK_OK(keel_world_save(world, link));
    CHECK_OK(keel_world_load(world, place.file, NULL));
    CHECK_FAILS(keel_world_save(world, loop), KEEL_ERROR_IO, "cannot write to it");
    keel_world_destroy(world);
    CHECK_EQUAL(remove_folder(&place), 3);
}

TEST(a_save_writes_into_a_pipe_that_has_a_reader)
{
    if (!TEST_HAS_POSIX)
        SKIP("this platform has no named pipes");
    folder place = make_folder();
    keel_world *world = keel_world_create(NULL);
    REQUIRE(mkfifo(place.file, 0600) == 0);
    CHECK_FAILS(keel_world_save(world, place.file), KEEL_ERROR_IO, "not a regular file");
    int reader = open(place.file, O_RDONLY | O_NONBLOCK);
    REQUIRE(reader >= 0);
    CHECK_OK(keel_world_save(world, place.file));
    char start[8];
    CHECK_EQUAL(read(reader, start, sizeof start), sizeof start);
    close(reader);
    keel_world_destroy(world);
    CHECK_EQUAL(remove_folder(&place), 1);
}

TEST(bad_paths_are_refused_with_the_path_and_the_reason)
{
    folder place = make_folder();
    keel_world *world = keel_world_create(NULL);
    char path[PATH_MAX + 1];
    snprintf(path, sizeof path, "%s/absent/file", place.path);
    CHECK_FAILS(keel_world_save(world, path), KEEL_ERROR_IO, "absent/file: cannot create");
    CHECK_FAILS(keel_world_load(world, path, NULL), KEEL_ERROR_IO, "No such file");
    CHECK_FAILS(keel_world_save(world, place.path), KEEL_ERROR_IO, "not a regular file");
    CHECK_FAILS(keel_world_load(world, place.path, NULL), KEEL_ERROR_IO, "cannot read");
    CHECK_FAILS(keel_world_save(world, NULL), KEEL_ERROR_ARGUMENT, "null");
    CHECK_FAILS(keel_world_load(world, "", NULL), KEEL_ERROR_ARGUMENT, "empty");
    memset(path, 'a', PATH_MAX);
    path[PATH_MAX] = '\0';
    CHECK_FAILS(keel_world_save(world, path), KEEL_ERROR_LIMIT, "too long");
    KEEL_SPAWN(world, KEEL_VALUE(Note));
    CHECK_FAILS(keel_world_save(world, place.file), KEEL_ERROR_TYPE, "Note");
    keel_world_destroy(world);
    CHECK_EQUAL(remove_folder(&place), 0);
}

#endif
