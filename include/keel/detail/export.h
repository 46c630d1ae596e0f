/* How declarations are exported, inlined and linked, for each kind of compiler.
 * Nothing here is for direct use. */
#ifndef KEEL_DETAIL_EXPORT_H
#define KEEL_DETAIL_EXPORT_H

/* Keel exports only functions, which Windows imports with no mark. So the same declarations serve
 * the DLL's users and the static library's. */
#if defined(_WIN32) && defined(KEEL_BUILDING_DLL)
#define KEEL_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define KEEL_API __attribute__((visibility("default")))
#else
#define KEEL_API
#endif

/* To MinGW's GCC, `printf` means Microsoft's formats from before C99. */
#if defined(__MINGW32__) && !defined(__clang__)
#define KEEL_FORMATS_ gnu_printf
#else
#define KEEL_FORMATS_ printf
#endif

/* Clang has GCC's extensions also where it imitates MSVC, and does not define __GNUC__. */
#if defined(__GNUC__) || defined(__clang__)
#define KEEL_GNU_ 1
#define KEEL_UNUSED_ __attribute__((unused))
#define KEEL_PRINTF_(text, first) __attribute__((format(KEEL_FORMATS_, text, first)))
#define KEEL_LIKELY_(condition) __builtin_expect(!!(condition), 1)
#define KEEL_INLINE_ static inline __attribute__((always_inline, unused))
#else
#define KEEL_GNU_ 0
#ifdef __cplusplus
#define KEEL_UNUSED_ [[maybe_unused]]
#else
#define KEEL_UNUSED_
#endif
#define KEEL_PRINTF_(text, first)
#define KEEL_LIKELY_(condition) (condition)
#if defined(_MSC_VER)
#define KEEL_INLINE_ static __forceinline
#else
#define KEEL_INLINE_ static inline
#endif
#endif

#ifdef __cplusplus
#define KEEL_BEGIN_C_ extern "C" {
#define KEEL_END_C_ }
#else
#define KEEL_BEGIN_C_
#define KEEL_END_C_
#endif

#endif
