/* Processor counters: whose they are, and that one that cannot be had is never a zero. */
#include "scheduler/report/perf.h"
#include "tests/report/fixture.h"

#if TEST_HAS_POSIX

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    PAGES = 40,
    SLICES = 6
};

/* While this has any time, each reading of a counter is this much beyond the one before. */
static keel_perf_count mock_step;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming) */
__typeof__(read) __real_read, __wrap_read;

ssize_t __wrap_read(int file, void *bytes, size_t size)
{
    static uint64_t readings[64];
    ssize_t got = __real_read(file, bytes, size);
    if (mock_step.enabled && got == (ssize_t)sizeof mock_step) {
        uint64_t count = ++readings[file % 64];
        *(keel_perf_count *)bytes = (keel_perf_count){
            count * mock_step.events, count * mock_step.enabled, count * mock_step.running};
    }
    return got;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming) */

/* The addresses are the same in every run, so a sanitizer's shadow of them faults only once. */
static void touch_new_pages(keel_ctx *ctx)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *own = (char *)keel_ctx_user(ctx) + keel_ctx_slice(ctx).index * PAGES * page;
    if (madvise(own, PAGES * page, MADV_DONTNEED) != 0)
        keel_ctx_fail(ctx, "the pages stay");
    for (size_t i = 0; i < PAGES; i++)
        ((volatile char *)own)[i * page] = 1;
}

static int lowest_free_file(void)
{
    int file = open("/dev/null", O_RDONLY);
    close(file);
    return file;
}

static const char no_counters[] = "perf_event_open is not available or not permitted here";

/* Returns a bit for each event that this thread cannot count. */
static unsigned read_once(keel_perf_count counts[KEEL_PERF_EVENTS])
{
    keel_perf probe = {0};
    unsigned missing = keel_perf_read(&probe, counts);
    keel_perf_close(&probe);
    return missing;
}

static bool lacked_instructions;

static void check_counts(scene stage)
{
    keel_perf_count counts[KEEL_PERF_EVENTS];
    unsigned missing = read_once(counts);

    int free_file = lowest_free_file();
    size_t size = (size_t)sysconf(_SC_PAGESIZE) * SLICES * PAGES;
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(memory != MAP_FAILED);
#ifdef MADV_NOHUGEPAGE
    madvise(memory, size, MADV_NOHUGEPAGE);
#endif
    KEEL_SYSTEM(stage.frame, touch_new_pages, .user = memory, .range = SLICES, .grain = 1);
    KEEL_SYSTEM(stage.frame, idle);
    CHECK_OK(keel_report_start(stage.frame, KEEL_DESC(keel_report_desc, .runs = 2, .perf = true)));
    for (int frame = 0; frame < 6; frame++)
        CHECK_OK(keel_workload_run(stage.frame));
    CHECK_OK(keel_report_stop(stage.frame));
    CHECK_EQUAL(lowest_free_file(), free_file);
    munmap(memory, size);

    keel_step_report busy = step_of(stage.frame, 0);
    for (size_t i = 0; i < KEEL_PERF_EVENTS; i++)
        CHECK(!(missing >> i & 1) || busy.perf[i] == KEEL_PERF_UNAVAILABLE);
    if (busy.perf[KEEL_PERF_INSTRUCTIONS] == KEEL_PERF_UNAVAILABLE)
        lacked_instructions = true;
    else
        CHECK(busy.perf[KEEL_PERF_INSTRUCTIONS] > SLICES * PAGES);
    if (missing >> KEEL_PERF_PAGE_FAULTS & 1)
        return;
    CHECK(busy.perf[KEEL_PERF_PAGE_FAULTS] >= SLICES * PAGES);
    CHECK(busy.perf[KEEL_PERF_PAGE_FAULTS] < 2 * SLICES * PAGES);
    CHECK(step_of(stage.frame, 1).perf[KEEL_PERF_PAGE_FAULTS] < PAGES);
}

TEST(a_system_is_charged_once_for_its_slices_on_every_thread)
{
    on_each_scene(check_counts);
    keel_perf_count counts[KEEL_PERF_EVENTS];
    if (read_once(counts) >> KEEL_PERF_PAGE_FAULTS & 1)
        SKIP(no_counters);
    if (lacked_instructions)
        SKIP_PART("there is no hardware counter of instructions, so only page faults were checked");
}

TEST(counters_that_cannot_be_opened_or_were_not_asked_for_are_unavailable)
{
    for (int asked = 0; asked < 2; asked++) {
        scene stage = scene_of(1);
        struct rlimit files;
        KEEL_SYSTEM(stage.frame, idle);
        CHECK_OK(keel_report_start(stage.frame, KEEL_DESC(keel_report_desc, .perf = asked)));
        REQUIRE(getrlimit(RLIMIT_NOFILE, &files) == 0);
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, files.rlim_max});
        keel_status status = keel_workload_run(stage.frame);
        setrlimit(RLIMIT_NOFILE, &files);
        CHECK_OK(status);
        for (size_t i = 0; i < KEEL_PERF_EVENTS; i++)
            CHECK_NEAR(step_of(stage.frame, 0).perf[i], KEEL_PERF_UNAVAILABLE, 0);
        if (asked) {
            CHECK_CONTAINS(report_of(stage.frame, KEEL_REPORT_TEXT), "unavailable  idle\n");
            CHECK_CONTAINS(report_of(stage.frame, KEEL_REPORT_JSON), "\"page_faults\":null");
        }
        scene_end(stage);
    }
}

TEST(a_counter_that_ran_for_part_of_the_time_is_scaled_and_one_that_never_ran_is_unavailable)
{
    keel_perf_count counts[KEEL_PERF_EVENTS];
    if (read_once(counts) >> KEEL_PERF_PAGE_FAULTS & 1)
        SKIP(no_counters);
    CHECK(counts[KEEL_PERF_PAGE_FAULTS].running > 0);

    static const keel_perf_count runs[][2] = {
        {{10, 100, 25}, {10, 100, 25}}, {{30, 100, 100}, {0, 100, 0}}, {{0, 100, 0}, {0, 100, 0}}};
    static const double expected[] = {40, 30, KEEL_PERF_UNAVAILABLE};
    for (size_t i = 0; i < 3; i++) {
        scene stage = scene_of(1);
        KEEL_SYSTEM(stage.frame, idle);
        CHECK_OK(keel_report_start(stage.frame, KEEL_DESC(keel_report_desc, .perf = true)));
        for (size_t run = 0; run < 2; run++) {
            mock_step = runs[i][run];
            CHECK_OK(keel_workload_run(stage.frame));
        }
        mock_step = (keel_perf_count){0};
        CHECK_NEAR(step_of(stage.frame, 0).perf[KEEL_PERF_PAGE_FAULTS], expected[i], EXACTLY);
        scene_end(stage);
    }
}

#else

SKIPPED_TEST(a_system_is_charged_once_for_its_slices_on_every_thread,
             "processor counters need Linux")

SKIPPED_TEST(
    a_counter_that_ran_for_part_of_the_time_is_scaled_and_one_that_never_ran_is_unavailable,
    "processor counters need Linux")

TEST(a_system_without_counters_reports_them_as_unavailable)
{
    scene stage = scene_of(1);
    KEEL_SYSTEM(stage.frame, idle);
    CHECK_OK(keel_report_start(stage.frame, KEEL_DESC(keel_report_desc, .perf = true)));
    CHECK_OK(keel_workload_run(stage.frame));
    for (size_t i = 0; i < KEEL_PERF_EVENTS; i++)
        CHECK_NEAR(step_of(stage.frame, 0).perf[i], KEEL_PERF_UNAVAILABLE, 0);
    CHECK_CONTAINS(report_of(stage.frame, KEEL_REPORT_TEXT), "unavailable  idle\n");
    CHECK_CONTAINS(report_of(stage.frame, KEEL_REPORT_JSON), "\"page_faults\":null");
    scene_end(stage);
}

#endif
