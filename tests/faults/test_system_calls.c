/* What the operating system may do: interrupt a file's opening, reading and writing, cut a write
 * short, refuse a thread, and refuse the memory that belongs to no world. */
#include "tests/faults/village.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#if TEST_HAS_POSIX
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

enum {
    ROWS = 40000,
    TABLE_SIZE = 4 + 6 * ROWS /* "Age\n", and five digits a row. */
};

/* How many calls go through before one fails; -1 for all. */
static atomic_long starts_left = -1, mallocs_left = -1;

/* The linker sends the library's calls here. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*) */
__typeof__(pthread_create) __real_pthread_create, __wrap_pthread_create;
#ifdef __EMSCRIPTEN__ /* Its JavaScript needs a function named malloc, which may be ours. */
#define __wrap_malloc malloc
#define __real_malloc emscripten_builtin_malloc
#endif
void *__real_malloc(size_t size), *__wrap_malloc(size_t size);

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument)
{
    if (starts_left >= 0 && starts_left-- == 0)
        return EAGAIN;
    return __real_pthread_create(thread, attributes, run, argument);
}

void *__wrap_malloc(size_t size)
{
    return mallocs_left >= 0 && mallocs_left-- == 0 ? NULL : __real_malloc(size);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*) */

static keel_status count_run(void *user, const keel_ensemble_member *member)
{
    (void)member;
    ++*(atomic_int *)user;
    return KEEL_OK;
}

TEST(a_run_whose_threads_do_not_start_changes_nothing_and_can_be_tried_again)
{
    test_need_threads();
    village calm;
    village_open(&calm, 1);
    CHECK_OK(keel_workload_run(calm.frame));
    for (long started = 0; started < 3; started++) {
        village self;
        village_open(&self, 4);
        uint64_t before = village_fingerprint(self.world);
        starts_left = started;
        CHECK_FAILS(keel_workload_run(self.frame), KEEL_ERROR_THREAD, "could not start");
        CHECK(village_fingerprint(self.world) == before);
        CHECK_OK(keel_workload_run(self.frame));
        CHECK(village_fingerprint(self.world) == village_fingerprint(calm.world));

        atomic_int runs = 0;
        size_t completed = 1;
        keel_world_desc options = {.threads = 4, .allocator = &self.memory.allocator};
        keel_ensemble_desc ensemble = {
            .runs = 8, .run = count_run, .user = &runs, .world = &options};
        starts_left = started;
        CHECK_FAILS(keel_ensemble_run_part(&ensemble, 0, 8, NULL, &completed), KEEL_ERROR_THREAD,
                    "could not start");
        CHECK(runs == 0 && completed == 0);
        village_close(&self);
    }
    village_close(&calm);
}

static void copy_first(void *value, const void *const *sources)
{
    memcpy(value, sources[0], sizeof(int32_t));
}

/* Each turn has names of its own, or it would find what the last one registered. */
static bool register_all(long turn)
{
    char names[3][32];
    for (size_t i = 0; i < COUNT_OF(names); i++)
        snprintf(names[i], sizeof names[i], "late %zu of %ld", i, turn);
    keel_type stored = {.name = names[0], .size = 4, .scalar = KEEL_SCALAR_I32}, derived = stored;
    derived.name = names[1];
    derived.role = KEEL_ROLE_DERIVED;
    derived.formula = &(keel_formula){copy_first, &(const keel_type *){&stored}, 1};
    keel_view inner = {.name = "inner", .terms = &(keel_term){.type = &derived}, .term_count = 1};
    keel_term nested = {.kind = KEEL_TERM_VIEW, .view = &inner};
    keel_property property = {&stored, false, &(int32_t){5}};
    return keel_view_register(&(keel_view){.name = "outer", .terms = &nested, .term_count = 1}) &&
           keel_change_type(&derived) &&
           keel_kind_register(&(keel_kind){.type = &(keel_type){.name = names[2]},
                                           .properties = &property,
                                           .property_count = 1});
}

TEST(a_registration_without_memory_fails_and_works_the_next_time)
{
    long turn = 0;
    for (;; turn++) {
        mallocs_left = turn;
        bool registered = register_all(turn);
        bool refused = atomic_exchange(&mallocs_left, -1) < 0;
        CHECK(registered != refused);
        if (!refused)
            break;
        CHECK_EQUAL(keel_error_status(), KEEL_ERROR_MEMORY);
        CHECK(register_all(turn));
    }
    CHECK(turn > 5);
}

#if TEST_HAS_POSIX

static keel_status write_table(const char *path)
{
    keel_csv_writer *writer = keel_csv_writer_open(KEEL_DESC(keel_csv_writer_desc, .path = path));
    if (!writer)
        return keel_error_status();
    for (Age age = 10000; age < 10000 + ROWS; age++)
        KEEL_CSV_ROW(writer, KEEL_VALUE(Age, age));
    return keel_csv_writer_close(writer);
}

/* The other end of a named pipe. It is slow, and keeps signalling the thread that waits for it. */
typedef struct peer {
    test_path folder;
    char path[sizeof(test_path) + 8];
    pthread_t thread, victim;
    bool reads;
    size_t size;
    char bytes[1 << 22];
} peer;

static void ignore_signal(int number)
{
    (void)number;
}

static void pester(const peer *self, int times)
{
    while (times--) {
        test_sleep(200);
        pthread_kill(self->victim, SIGUSR1);
    }
    test_sleep(200);
}

static void *serve(void *user)
{
    peer *self = user;
    pester(self, 20);
    int file = open(self->path, (self->reads ? O_RDONLY : O_WRONLY) | O_CLOEXEC);
    size_t done = 0, total = self->reads ? sizeof self->bytes : self->size;
    for (ssize_t count = 1; count > 0 && done<total; done += count> 0 ? (size_t)count : 0) {
        size_t size = total - done < 20011 ? total - done : 20011;
        pester(self, 2);
        count = self->reads ? read(file, self->bytes + done, size)
                            : write(file, self->bytes + done, size);
    }
    self->size = done;
    close(file);
    return NULL;
}

static void start_peer(peer *self, bool reads)
{
    self->folder = test_make_folder();
    snprintf(self->path, sizeof self->path, "%s/pipe", self->folder.text);
    self->reads = reads;
    self->victim = pthread_self();
    /* With no SA_RESTART, as for a host's timer or profiler. */
    REQUIRE(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = ignore_signal}, NULL) == 0);
    REQUIRE(mkfifo(self->path, 0600) == 0 && pthread_create(&self->thread, NULL, serve, self) == 0);
}

static void end_peer(peer *self)
{
    REQUIRE(pthread_join(self->thread, NULL) == 0);
    CHECK(unlink(self->path) == 0 && rmdir(self->folder.text) == 0);
}

static keel_status append(void *user, const void *bytes, size_t size)
{
    peer *self = user;
    REQUIRE(size <= sizeof self->bytes - self->size);
    memcpy(self->bytes + self->size, bytes, size);
    self->size += size;
    return KEEL_OK;
}

TEST(signals_lose_nothing_of_a_table_or_a_world_that_goes_through_a_pipe)
{
    static peer other_end;
    keel_world *world = keel_world_create(NULL), *copy = keel_world_create(NULL);
    start_peer(&other_end, true);
    REQUIRE(write_table(other_end.path) == KEEL_OK);
    end_peer(&other_end);
    CHECK_EQUAL(other_end.size, TABLE_SIZE);

    start_peer(&other_end, false);
    REQUIRE(keel_csv_load(world, KEEL_KIND_OF(Person),
                          KEEL_DESC(keel_csv_load_desc, .path = other_end.path), NULL) == KEEL_OK);
    end_peer(&other_end);
    Age next = 10000;
    KEEL_EACH_ROW(world, Ages, ages, i)
        next += ages.age[i] == next;
    CHECK_EQUAL(next, 10000 + ROWS);

    keel_difference difference;
    keel_storage_clear(world, KEEL_TYPE(Position));
    keel_storage_clear(world, KEEL_TYPE(Depth));
    other_end.size = 0;
    CHECK_OK(keel_world_write(world, append, &other_end));
    start_peer(&other_end, false);
    REQUIRE(keel_world_load(copy, other_end.path, NULL) == KEEL_OK);
    end_peer(&other_end);
    CHECK_OK(keel_world_diff(world, copy, &difference));
    CHECK_EQUAL(difference.kind, KEEL_DIFFERENCE_NONE);
    keel_world_destroy(copy);
    keel_world_destroy(world);
}

TEST(a_table_that_is_cut_short_at_any_write_says_so)
{
    test_path made = test_make_file();
    const char *path = made.text;
    struct rlimit usual;
    REQUIRE(getrlimit(RLIMIT_FSIZE, &usual) == 0);
    void (*handler)(int) = signal(SIGXFSZ, SIG_IGN);
    const rlim_t rooms[] = {0, 1000, 70000, 200000, TABLE_SIZE - 1, TABLE_SIZE};
    for (size_t i = 0; i < COUNT_OF(rooms); i++) {
        REQUIRE(setrlimit(RLIMIT_FSIZE, &(struct rlimit){rooms[i], usual.rlim_max}) == 0);
        keel_status status = write_table(path);
        REQUIRE(setrlimit(RLIMIT_FSIZE, &usual) == 0);
        CHECK_EQUAL(status, rooms[i] < TABLE_SIZE ? KEEL_ERROR_IO : KEEL_OK);
        if (status != KEEL_OK && CHECK_CONTAINS(keel_error_message(), path))
            CHECK_CONTAINS(keel_error_message(), strerror(EFBIG));
    }
    (void)signal(SIGXFSZ, handler);
    CHECK(unlink(path) == 0);
}

#else
SKIPPED_TEST(signals_lose_nothing_of_a_table_or_a_world_that_goes_through_a_pipe,
             "this platform has no signals")
SKIPPED_TEST(a_table_that_is_cut_short_at_any_write_says_so, "this platform has no resource limits")
#endif
