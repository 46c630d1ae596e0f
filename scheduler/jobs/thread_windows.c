/* Platform: stacks, names and short sleeps on Windows, which has no signal masks and no forks. The
 * threads themselves are those of MinGW's winpthreads. */
#include "scheduler/jobs/thread.h"

#ifdef _WIN32

#include "platform/win32.h"

#include <errno.h>
#include <limits.h>

enum {
    /* CREATE_WAITABLE_TIMER_HIGH_RESOLUTION, which older headers lack. */
    HIGH_RESOLUTION = 2,
    NANOSECONDS_PER_UNIT = 100
};

keel_status keel_forks_watch(void)
{
    return KEEL_OK;
}

int keel_thread_create(pthread_t *thread, size_t stack_size, void *(*run)(void *argument),
                       void *argument)
{
    /* winpthreads takes any size, and drops its high bits. */
    if (stack_size > UINT_MAX)
        return EINVAL;
    pthread_attr_t attributes;
    int error = pthread_attr_init(&attributes);
    if (error)
        return error;
    error = pthread_attr_setstacksize(&attributes, stack_size);
    if (!error)
        error = pthread_create(thread, &attributes, run, argument);
    pthread_attr_destroy(&attributes);
    return error;
}

/* The main thread's stack size is the one that the linker wrote in the program's header. */
size_t keel_thread_host_stack_size(void)
{
    const IMAGE_DOS_HEADER *program = (const IMAGE_DOS_HEADER *)(void *)GetModuleHandleW(NULL);
    const IMAGE_NT_HEADERS *headers =
        (const IMAGE_NT_HEADERS *)(const void *)((const char *)program + program->e_lfanew);
    size_t first = headers->OptionalHeader.SizeOfStackReserve;
    ULONG_PTR low;
    ULONG_PTR high;
    GetCurrentThreadStackLimits(&low, &high);
    return first > high - low ? first : high - low;
}

/* Sleep() lasts until the scheduler's next tick, which can be 16 ms away. Windows 10 has timers
 * that do not. */
void keel_thread_sleep(long nanoseconds)
{
    HANDLE timer = CreateWaitableTimerExW(NULL, NULL, HIGH_RESOLUTION, TIMER_ALL_ACCESS);
    LARGE_INTEGER from_now = {.QuadPart = -(nanoseconds / NANOSECONDS_PER_UNIT + 1)};
    if (timer && SetWaitableTimer(timer, &from_now, 0, NULL, NULL, FALSE))
        WaitForSingleObject(timer, INFINITE);
    else
        Sleep((DWORD)(nanoseconds / 1000000 + 1));
    if (timer)
        CloseHandle(timer);
}

void keel_thread_yield(void)
{
    SwitchToThread();
}

/* SetThreadDescription() came with Windows 10, so it is looked up. */
void keel_thread_set_name(const char *name)
{
    typedef HRESULT(WINAPI * describe_fn)(HANDLE, const wchar_t *);
    describe_fn describe = (describe_fn)(void (*)(void))GetProcAddress(
        GetModuleHandleW(L"kernelbase.dll"), "SetThreadDescription");
    wchar_t wide[KEEL_THREAD_NAME_SIZE];
    if (describe && MultiByteToWideChar(CP_UTF8, 0, name, -1, wide, KEEL_THREAD_NAME_SIZE))
        describe(GetCurrentThread(), wide);
}

#endif
