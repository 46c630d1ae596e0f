/* Workers on Windows: their processors, stacks and names. */
#include "scheduler/jobs/cores.h"
#include "tests/jobs/fixture.h"

#ifdef _WIN32

#include "platform/win32.h"

#include <keel/macros.h>
#include <wchar.h>

typedef struct thread_facts {
    KAFFINITY processors;
    size_t stack_size;
    bool is_named;
} thread_facts;

static void read_facts(void *user, unsigned worker)
{
    typedef HRESULT(WINAPI * ask_fn)(HANDLE, wchar_t **);
    ask_fn ask_name = (ask_fn)(void (*)(void))GetProcAddress(GetModuleHandleW(L"kernelbase.dll"),
                                                             "GetThreadDescription");
    GROUP_AFFINITY own;
    ULONG_PTR low, high;
    wchar_t *name = NULL;
    GetThreadGroupAffinity(GetCurrentThread(), &own);
    GetCurrentThreadStackLimits(&low, &high);
    ask_name(GetCurrentThread(), &name);
    ((thread_facts *)user)[worker] =
        (thread_facts){own.Mask, high - low, name && wcscmp(name, L"keel-1") == 0};
    LocalFree(name);
}

static thread_facts facts_of_worker(keel_pool_desc desc)
{
    thread_facts facts[2] = {0};
    desc.threads = 2;
    keel_pool *pool = pool_from(desc);
    CHECK_OK(on_every_thread(pool, read_facts, facts));
    CHECK_OK(keel_pool_destroy(pool));
    return facts[1];
}

static KAFFINITY process_mask(void)
{
    DWORD_PTR process, system;
    REQUIRE(GetProcessAffinityMask(GetCurrentProcess(), &process, &system));
    return process;
}

TEST(the_cores_are_those_of_the_process_even_on_a_pinned_thread)
{
    KAFFINITY all = process_mask();
    KAFFINITY first = all & -all;
    if (first == all)
        SKIP("the process has only one processor, so pinning changes nothing");
    REQUIRE(SetThreadAffinityMask(GetCurrentThread(), first));
    CHECK_EQUAL(keel_cores_usable(), __builtin_popcountll(all));
    CHECK_EQUAL(facts_of_worker((keel_pool_desc){0}).processors, all);
    REQUIRE(SetProcessAffinityMask(GetCurrentProcess(), first));
    CHECK_EQUAL(keel_cores_usable(), 1);
    REQUIRE(SetProcessAffinityMask(GetCurrentProcess(), all));
    REQUIRE(SetThreadAffinityMask(GetCurrentThread(), all));
}

TEST(a_worker_is_pinned_to_a_processor_that_the_process_has)
{
    unsigned last = 63 - (unsigned)__builtin_clzll(process_mask());
    keel_pool_desc desc = {.threads = 2, .pin = true, .processors = &last, .processor_count = 1};
    CHECK_EQUAL(facts_of_worker(desc).processors, (KAFFINITY)1 << last);
    last = 100;
    keel_pool *pool = pool_from(desc);
    CHECK_FAILS(keel_pool_start(pool), KEEL_ERROR_THREAD, "could not be put on processor 100");
    CHECK_OK(keel_pool_destroy(pool));
}

TEST(a_worker_has_a_name_and_more_stack_than_its_starter)
{
    thread_facts own;
    read_facts(&own, 0);
    thread_facts usual = facts_of_worker((keel_pool_desc){0});
    CHECK(usual.is_named && usual.stack_size > own.stack_size);
    CHECK(facts_of_worker((keel_pool_desc){.stack_size = 20 << 20}).stack_size >= 20 << 20);
    keel_pool *pool = pool_from((keel_pool_desc){.threads = 2, .stack_size = (size_t)1 << 32});
    CHECK_FAILS(keel_pool_start(pool), KEEL_ERROR_THREAD, "stack size");
    CHECK_OK(keel_pool_destroy(pool));
}

#endif
