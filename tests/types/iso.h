/* Keel's headers as a compiler without GCC's extensions reads them. Include it before any other. */
#ifndef KEEL_TESTS_TYPES_ISO_H
#define KEEL_TESTS_TYPES_ISO_H

/* The system's headers must still see the real compiler. */
#include <float.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#ifdef __cplusplus
#include <exception>
#include <initializer_list>
#include <type_traits>
#endif

#pragma GCC diagnostic ignored "-Wmissing-braces"
#pragma GCC diagnostic ignored "-Wunused-function"
#define KEEL_NO_COMPILER_NOTES

#pragma push_macro("__GNUC__")
#pragma push_macro("__clang__")
#undef __GNUC__
#undef __clang__
#include <keel/keel.h>
#pragma pop_macro("__clang__")
#pragma pop_macro("__GNUC__")

#if KEEL_GNU_
#error "Keel's headers were read before this one"
#endif

#endif
