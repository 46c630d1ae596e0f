/* Platform: a thread's floating-point mode (rounding, flush to zero, denormals as zero), which
 * work carries from the thread that asks for it to the one that does it. */
#ifndef KEEL_SCHEDULER_JOBS_FLOAT_MODE_H
#define KEEL_SCHEDULER_JOBS_FLOAT_MODE_H

#include <stdint.h>

/* MinGW's fesetenv() leaves the SSE unit as it is, so it is no fallback. */
#if (defined(__x86_64__) && defined(__GNUC__) && !defined(KEEL_PORTABLE)) || \
    (defined(__MINGW32__) && defined(__SSE2__))

enum {
    KEEL_SSE_EXCEPTION_FLAGS = 0x3f
};

typedef struct keel_float_mode {
    uint32_t sse;
    uint16_t x87;
} keel_float_mode;

static inline void keel_float_mode_get(keel_float_mode *mode)
{
    __asm__ volatile("stmxcsr %0; fnstcw %1" : "=m"(mode->sse), "=m"(mode->x87));
}

/* Sets `mode`, and stores the mode that it replaces in `old`. The registers are loaded only if the
 * modes differ, since loading them is far slower than reading them. */
static inline void keel_float_mode_swap(const keel_float_mode *mode, keel_float_mode *old)
{
    keel_float_mode_get(old);
    uint32_t changed = (old->sse ^ mode->sse) & ~(uint32_t)KEEL_SSE_EXCEPTION_FLAGS;
    if (changed || old->x87 != mode->x87) {
        uint32_t sse = old->sse ^ changed;
        __asm__ volatile("ldmxcsr %0; fldcw %1" : : "m"(sse), "m"(mode->x87) : "memory");
    }
}

#else

#include <fenv.h>

typedef struct keel_float_mode {
    fenv_t environment;
} keel_float_mode;

static inline void keel_float_mode_get(keel_float_mode *mode)
{
    fegetenv(&mode->environment);
}

/* Sets `mode`, and gives the one that it replaces. */
static inline void keel_float_mode_swap(const keel_float_mode *mode, keel_float_mode *old)
{
    keel_float_mode_get(old);
    fesetenv(&mode->environment);
}

#endif

static inline void keel_float_mode_set(const keel_float_mode *mode)
{
    keel_float_mode old;
    keel_float_mode_swap(mode, &old);
}

#endif
