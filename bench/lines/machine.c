/* The simulated machine: its cores, who holds each cache line, and the job system's clock and
 * parker in terms of them. */
#include "bench/lines/machine.h"

#ifdef MACHINE_WORKS

#include "base/memory.h"
#include "scheduler/jobs/bits.h"
#include "scheduler/jobs/parker.h"
#include "scheduler/jobs/ticks.h"

#include <string.h>
#include <ucontext.h>

enum {
    CORES = 64,
    STACK_BYTES = 64 << 10,
    LOCAL_BYTES = 64,
    LINE_SLOTS = 1 << 16,

    /* In nanoseconds. A core runs a little ahead of the others, which saves most of the switches.
     */
    HIT = 2,
    MOVE = 60,
    PAUSE = 60,
    LEAD = 120,
    PARKER_POLL = 5000
};

typedef struct core {
    ucontext_t context;
    uint64_t now;
    uint64_t spin, spin_lines; /* The spin under way has a number that no other has. */
    void (*work)(void *argument);
    void *argument;
    unsigned char locals[LOCAL_BYTES];
    unsigned char stack[STACK_BYTES];
} core;

typedef struct line {
    uintptr_t number;
    uint64_t holders, writes;
    uint64_t *seen_in; /* By core, the latest spin that touched it. */
} line;

/* The linker's names for the bounds of the section. */
extern unsigned char locals_begin[] __asm__("__start_per_core");
extern unsigned char locals_end[] __asm__("__stop_per_core");

static core cores[CORES];
static uint64_t lent = 1; /* The caller of main() is core 0. */
static unsigned running;
static uint64_t run_until;
static line lines[LINE_SLOTS];
static uint64_t spins_begun;
static machine_counts counts;

static void change_core(void)
{
    core *from = &cores[running];
    uint64_t least = UINT64_MAX;
    for (uint64_t left = lent; left; left &= left - 1) {
        unsigned at = keel_first_bit(left, 0);
        if (cores[at].now < least) {
            least = cores[at].now;
            running = at;
        }
    }
    run_until = least + LEAD;
    if (from == &cores[running])
        return;
    memcpy(from->locals, locals_begin, (size_t)(locals_end - locals_begin));
    memcpy(locals_begin, cores[running].locals, (size_t)(locals_end - locals_begin));
    swapcontext(&from->context, &cores[running].context);
}

uint64_t machine_now(void)
{
    return cores[running].now;
}

static void pass(uint64_t nanoseconds)
{
    cores[running].now += nanoseconds;
    if (machine_now() > run_until)
        change_core();
}

void machine_spend(uint64_t nanoseconds)
{
    cores[running].spin = 0;
    pass(nanoseconds);
}

/* ---- Lines ---- */

static line *line_at(const volatile void *address)
{
    uintptr_t number = (uintptr_t)address / KEEL_CACHE_LINE;
    size_t slot = number * 40503 % LINE_SLOTS;
    while (lines[slot].number && lines[slot].number != number)
        slot = (slot + 1) % LINE_SLOTS;
    if (!lines[slot].number)
        lines[slot] = (line){number, 0, 0, KEEL_NEW(&keel_default_allocator, uint64_t, CORES)};
    return &lines[slot];
}

void *machine_touch(const volatile void *address, bool write)
{
    pass(HIT);
    core *own = &cores[running];
    line *touched = line_at(address);
    uint64_t self = keel_bit(running);
    if (write ? touched->holders != self : !(touched->holders & self)) {
        counts.moves++;
        own->now += MOVE;
        if (write && ++touched->writes > counts.busiest)
            counts.busiest = touched->writes;
    }
    touched->holders = write ? self : touched->holders | self;
    own->spin_lines += touched->seen_in[running] != own->spin;
    touched->seen_in[running] = own->spin;
    return (void *)(uintptr_t)address;
}

void machine_spin(void)
{
    core *own = &cores[running];
    if (own->spin) {
        counts.spins++;
        counts.spin_lines += own->spin_lines;
        if (own->spin_lines > counts.widest_spin)
            counts.widest_spin = own->spin_lines;
    }
    own->spin = ++spins_begun;
    own->spin_lines = 0;
    pass(PAUSE);
}

machine_counts machine_take_counts(void)
{
    machine_counts taken = counts;
    counts = (machine_counts){0};
    for (size_t i = 0; i < LINE_SLOTS; i++)
        lines[i].writes = 0;
    return taken;
}

/* ---- Lending ---- */

static void serve(void)
{
    core *own = &cores[running];
    own->work(own->argument);
    lent &= ~keel_bit(running);
    change_core();
}

bool machine_lend(void *latency, void (*work)(void *argument), void *argument)
{
    if (!~lent)
        return false;
    unsigned at = keel_first_bit(~lent, 0);
    core *own = &cores[at];
    lent |= keel_bit(at);
    own->now = machine_now() + *(const uint64_t *)latency;
    own->spin = 0;
    own->work = work;
    own->argument = argument;
    memset(own->locals, 0, sizeof own->locals);
    getcontext(&own->context);
    own->context.uc_stack = (stack_t){.ss_sp = own->stack, .ss_size = sizeof own->stack};
    makecontext(&own->context, serve, 0);
    return true;
}

void machine_drain(void)
{
    while (lent != 1)
        machine_spend(PARKER_POLL);
}

/* ---- In place of ticks.c and parker.c ---- */

uint64_t keel_ticks_now(void)
{
    return machine_now();
}

double keel_tick_nanoseconds(void)
{
    return 1;
}

void keel_parker_init(keel_parker *parker)
{
    parker->events.counter = 0;
}

void keel_parker_release(keel_parker *parker)
{
    (void)parker;
}

uint32_t keel_parker_count(const keel_parker *parker)
{
    return parker->events.counter;
}

/* Only a waiter sleeps on a parker where threads are lent, and it sets no time. */
bool keel_parker_sleep(keel_parker *parker, uint32_t count, long nanoseconds)
{
    (void)nanoseconds;
    while (keel_parker_count(parker) == count)
        machine_spend(PARKER_POLL);
    return true;
}

void keel_parker_wake(keel_parker *parker)
{
    parker->events.counter++;
}

#endif
