/* The default thread count: KEEL_THREADS, and quotas in mock cgroup trees. */
#include "scheduler/jobs/cores.h"
#include "tests/jobs/fixture.h"

#include <stdio.h>
#include <stdlib.h>

TEST(the_environment_overrides_the_default_unless_it_is_garbage)
{
    static const char *const garbage[] = {"", "0", "-3", "many", "37x", "1025", "4294967333"};
    for (size_t i = 0; i < sizeof garbage / sizeof *garbage; i++) {
        test_set_variable("KEEL_THREADS", garbage[i]);
        CHECK_EQUAL(keel_default_threads(), keel_cores_usable());
    }
    test_set_variable("KEEL_THREADS", "37");
    keel_pool *by_default = keel_pool_create(NULL);
    keel_pool *chosen = pool_of(2);
    test_set_variable("KEEL_THREADS", NULL);
    CHECK_EQUAL(keel_pool_threads(by_default), 37);
    CHECK_EQUAL(keel_pool_threads(chosen), 2);
    CHECK_OK(keel_pool_destroy(by_default));
    CHECK_OK(keel_pool_destroy(chosen));
}

#if defined(__linux__) && !defined(KEEL_PORTABLE)

#include <ftw.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

static void write_file(const char *root, const char *name, const char *text)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = strchr(path + strlen(root) + 1, '/'); slash;
         slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    REQUIRE(file);
    fputs(text, file);
    fclose(file);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *walk)
{
    (void)facts;
    (void)kind;
    (void)walk;
    return remove(path);
}

/* What 64 cores come to, given /proc/self's two files and then names and contents up to a null. */
static unsigned cores_with(const char *mounts, const char *groups, const char *const *files)
{
    char root[] = "cgroup-mock-XXXXXX";
    REQUIRE(mkdtemp(root));
    write_file(root, "proc/self/mountinfo", mounts);
    write_file(root, "proc/self/cgroup", groups);
    for (; *files; files += 2)
        write_file(root, files[0], files[1]);
    unsigned cores = keel_cores_within_quota(64, root);
    nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return cores;
}

#define CORES(mounts, groups, ...) cores_with(mounts, groups, (const char *[]){__VA_ARGS__, NULL})

static const char unified[] = "21 1 8:1 / / rw - ext4 /dev/sda rw\n"
                              "30 21 0:26 / /cg rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n";
static const char legacy[] = "31 21 0:27 / /set rw - cgroup cgroup rw,cpuset\n"
                             "32 21 0:28 /box /cpu rw - cgroup cgroup rw,cpu,cpuacct\n";

TEST(a_version_2_quota_limits_the_cores_and_garbage_does_not)
{
    static const struct {
        const char *text;
        unsigned cores;
    } cases[] = {{"200000 100000\n", 2},
                 {"50000 100000\n", 1},
                 {"250000 100000", 3},
                 {"9000000 1000\n", 64},
                 {"max 100000\n", 64},
                 {"", 64},
                 {"200000\n", 64},
                 {"200000 0\n", 64},
                 {"-2 1\n", 64},
                 {"2 1 junk\n", 64},
                 {"1 99999999999999999999\n", 64}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        CHECK_EQUAL(CORES(unified, "0::/\n", "cg/cpu.max", cases[i].text), cases[i].cores);
}

TEST(the_tightest_quota_above_the_process_counts)
{
    CHECK_EQUAL(CORES(unified, "0::/a/b\n", "cg/a/b/cpu.max", "8 1", "cg/a/cpu.max", "3 1",
                      "cg/other/cpu.max", "1 1"),
                3);
    CHECK_EQUAL(CORES(unified, "0::/a/b\n", "cg/a/b/cpu.max", "2 1", "cg/cpu.max", "3 1"), 2);
    CHECK_EQUAL(CORES(unified, "0::/../out\n", "out/cpu.max", "1 1", "cg/cpu.max", "5 1"), 5);
}

static unsigned legacy_cores(const char *quota)
{
    return CORES(legacy, "3:cpuset:/\n2:cpu,cpuacct:/box/job\n", "cpu/job/cpu.cfs_quota_us", quota,
                 "cpu/job/cpu.cfs_period_us", "100000\n", "set/cpu.cfs_quota_us", "1",
                 "set/cpu.cfs_period_us", "1");
}

TEST(a_version_1_quota_limits_the_cores_and_garbage_does_not)
{
    CHECK_EQUAL(legacy_cores("200000\n"), 2);
    CHECK_EQUAL(legacy_cores("50000\n"), 1);
    CHECK_EQUAL(legacy_cores("-1\n"), 64);
    CHECK_EQUAL(legacy_cores("lots\n"), 64);
}

TEST(malformed_and_overlong_lines_are_skipped)
{
    static char mounts[3 * PATH_MAX];
    snprintf(mounts, sizeof mounts, "junk\n - \n - cgroup\n1 - cgroup2\n%*s\n%s", 2 * PATH_MAX, "x",
             unified);
    CHECK_EQUAL(CORES(mounts, "junk\n:\n0::/a\n", "cg/a/cpu.max", "2 1"), 2);
    CHECK_EQUAL(keel_cores_within_quota(64, "no-such-folder"), 64);
}

#else
SKIPPED_TEST(a_version_2_quota_limits_the_cores_and_garbage_does_not, "this build reads no cgroups")
SKIPPED_TEST(the_tightest_quota_above_the_process_counts, "this build reads no cgroups")
SKIPPED_TEST(a_version_1_quota_limits_the_cores_and_garbage_does_not, "this build reads no cgroups")
SKIPPED_TEST(malformed_and_overlong_lines_are_skipped, "this build reads no cgroups")
#endif
