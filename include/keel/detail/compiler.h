/* What the macros need beyond ISO C, for each kind of compiler. Nothing here is for direct use.
 *
 * KEEL_AT_START_(name) starts the definition of a function that runs before main().
 * KEEL_AT_SCOPE_END_(function) marks a variable that the function gets when its scope is left. */
#ifndef KEEL_DETAIL_COMPILER_H
#define KEEL_DETAIL_COMPILER_H

#include <keel/base.h>

/* The old preprocessor passes __VA_ARGS__ on as one argument. */
#if defined(_MSC_VER) && !defined(__clang__) && (!defined(_MSVC_TRADITIONAL) || _MSVC_TRADITIONAL)
#error "Keel's macros need MSVC's conforming preprocessor: compile with /Zc:preprocessor"
#endif

/* A descriptor with this id is static and writable, and asks the library to fill in its id when it
 * is first registered. It is above every id. Compiled programs hold it, so it never changes. */
#define KEEL_ID_WANTED_ 0x1dfee1edU

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#if KEEL_GNU_
#define KEEL_AT_START_(name) __attribute__((constructor)) static void name(void)
#elif defined(__cplusplus)
#define KEEL_AT_START_(name) \
    static void name(); \
    [[maybe_unused]] static const bool name##_has_run_ = (name(), true); \
    static void name()
#elif defined(_MSC_VER)
/* The C runtime calls each pointer in this section. The optimiser drops one that is static, so it
 * is external, and the linker is told to keep it. Of the files that share a declaration the linker
 * keeps one's pointer; the descriptors of the others get their ids on first use. */
#pragma section(".CRT$XCU", read)
#if defined(_M_IX86)
#define KEEL_KEEP_(symbol) __pragma(comment(linker, "/include:_" #symbol))
#else
#define KEEL_KEEP_(symbol) __pragma(comment(linker, "/include:" #symbol))
#endif
#define KEEL_AT_START_(name) \
    static void name(void); \
    __declspec(allocate(".CRT$XCU")) __declspec(selectany) void (*const name##_at_)(void) = name; \
    KEEL_KEEP_(name##_at_) \
    static void name(void)
#else
#define KEEL_AT_START_(name) static inline void name(void)
#endif

#if KEEL_GNU_
#define KEEL_AT_SCOPE_END_(function) __attribute__((cleanup(function)))
#else
#define KEEL_AT_SCOPE_END_(function)
#endif
/* NOLINTEND(bugprone-macro-parentheses) */

/* Whether each file's KEEL_AT_START_ functions run, and so set the ids of its descriptors. */
#if KEEL_GNU_ || defined(__cplusplus)
#define KEEL_STARTS_EACH_FILE_ 1
#define KEEL_FIRST_ID_ 0
#else
#define KEEL_STARTS_EACH_FILE_ 0
#define KEEL_FIRST_ID_ KEEL_ID_WANTED_
#endif

#if !KEEL_GNU_ && !defined(__cplusplus) && !defined(KEEL_NO_COMPILER_NOTES)
#if defined(_MSC_VER)
#pragma message("Keel: in MSVC's C, return and goto do not end a KEEL_EACH loop, so leave it by break. Define KEEL_NO_COMPILER_NOTES to silence this.")
#else
#warning "Keel: with this compiler, return and goto do not end a KEEL_EACH loop, so leave it by break; and types and kinds are unknown until first used, so register them before loading a file. Define KEEL_NO_COMPILER_NOTES to silence this."
#endif
#endif
/* clang-format on */

#endif
