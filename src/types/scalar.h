/* The families and ranges of scalars, and integers of any width in memory that need not be aligned.
 */
#ifndef KEEL_SRC_TYPES_SCALAR_H
#define KEEL_SRC_TYPES_SCALAR_H

#include <keel/type.h>
#include <string.h>

/* Whether a number that comes from a program or a file is a keel_scalar other than NONE. */
static inline bool keel_scalar_is_valid(unsigned scalar)
{
    unsigned family = scalar >> 4;
    unsigned width = KEEL_SCALAR_SIZE(scalar);
    if (family == KEEL_SCALAR_I8 >> 4 || family == KEEL_SCALAR_U8 >> 4)
        return width && !(width & (width - 1));
    return scalar == KEEL_SCALAR_BOOL || scalar == KEEL_SCALAR_CHAR || scalar == KEEL_SCALAR_F32 ||
           scalar == KEEL_SCALAR_F64 || scalar == KEEL_SCALAR_ENTITY;
}

static inline bool keel_scalar_is_signed(keel_scalar scalar)
{
    return scalar >= KEEL_SCALAR_I8 && scalar <= KEEL_SCALAR_I64;
}

static inline bool keel_scalar_is_integer(keel_scalar scalar)
{
    return scalar >= KEEL_SCALAR_I8 && scalar <= KEEL_SCALAR_U64;
}

static inline bool keel_scalar_is_real(keel_scalar scalar)
{
    return scalar == KEEL_SCALAR_F32 || scalar == KEEL_SCALAR_F64;
}

/* The largest magnitude of that sign in an integer scalar. */
static inline uint64_t keel_scalar_limit(keel_scalar scalar, bool negative)
{
    bool is_signed = keel_scalar_is_signed(scalar);
    uint64_t most = UINT64_MAX >> (64 - 8 * KEEL_SCALAR_SIZE(scalar) + is_signed) % 64;
    return !negative ? most : is_signed ? most + 1 : 0;
}

static inline bool keel_scalar_holds(keel_scalar scalar, uint64_t magnitude, bool negative)
{
    return magnitude <= keel_scalar_limit(scalar, negative);
}

/* A scalar's bits, sign-extended if it is a signed integer. */
static inline uint64_t keel_scalar_load(keel_scalar scalar, const void *from)
{
    union {
        uint8_t u8;
        uint16_t u16;
        uint32_t u32;
        uint64_t u64;
    } held = {.u64 = 0};
    size_t size = KEEL_SCALAR_SIZE(scalar);
    memcpy(&held, from, size < sizeof held ? size : sizeof held);
    uint64_t bits = size == 1 ? held.u8 : size == 2 ? held.u16 : size == 4 ? held.u32 : held.u64;
    uint64_t sign = keel_scalar_is_signed(scalar) ? keel_scalar_limit(scalar, true) : 0;
    return (bits ^ sign) - sign;
}

/* Stores as many of the low bits as the scalar has. */
static inline void keel_scalar_store(keel_scalar scalar, void *to, uint64_t bits)
{
    size_t size = KEEL_SCALAR_SIZE(scalar);
    if (size == 1)
        memcpy(to, &(uint8_t){(uint8_t)bits}, 1);
    else if (size == 2)
        memcpy(to, &(uint16_t){(uint16_t)bits}, 2);
    else if (size == 4)
        memcpy(to, &(uint32_t){(uint32_t)bits}, 4);
    else
        memcpy(to, &bits, 8);
}

#endif
