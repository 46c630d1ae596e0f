/** @file
 * Descriptors in one expression, in C and C++. */
#ifndef KEEL_MACROS_H
#define KEEL_MACROS_H

#include <keel/detail/macros.h>

/** `KEEL_DESC(keel_world_desc, .threads = 2)`: a pointer to a descriptor with these fields, its
 * `struct_size`, and zeros. It works in C++17 too. Like every value or list that Keel's macros
 * make, it lasts to the end of the block in C, and to the end of the statement in C++. */
#define KEEL_DESC(...) KEEL_BY_COUNT_(KEEL_DESC_, __VA_ARGS__)

#endif
