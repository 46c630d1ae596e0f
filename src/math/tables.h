/* The constants of the mathematical functions. Written by tables.py: do not edit. */
#ifndef KEEL_SRC_MATH_TABLES_H
#define KEEL_SRC_MATH_TABLES_H

#include "math/pair.h"

/* clang-format off */
typedef struct keel_log_entry {
    double inverse;
    keel_pair log;
} keel_log_entry;

/* 128 / log(2) */
static const double EXP_STEPS_PER_UNIT = 0x1.71547652b82fep+7;

/* log(2) / 128. The high part times any count of steps is exact. */
static const keel_pair EXP_STEP = {0x1.62e42fefc0000p-8, -0x1.c610ca86c3899p-44};

/* (exp(r) - 1 - r) / r^2, within a little over half a step */
static const double EXP_TERMS[4] = {
    0x1.fffffffffff3bp-2, 0x1.555555555551dp-3, 0x1.55555b3ef274bp-5,
    0x1.11111471fd217p-7,
};

/* The same for |r| < 1/16 */
static const double EXPM1_TERMS[8] = {
    0x1.0000000000000p-1, 0x1.5555555555555p-3, 0x1.55555555557a5p-5,
    0x1.11111111111e8p-7, 0x1.6c16c154f88d1p-10, 0x1.a01a018f49e49p-13,
    0x1.a02340e09e513p-16, 0x1.71e4f3f5f3169p-19,
};

/* 2^(i/128), and its relative rounding error */
extern const keel_pair keel_exp_table[128];

/* log(2). The high part times any exponent is exact. */
static const keel_pair LN2 = {0x1.62e42fefa3800p-1, 0x1.ef35793c76730p-45};

/* (log(1 + r) - r) / r^2, for every reduced argument */
static const double LOG_TERMS[6] = {
    -0x1.0000000000001p-1, 0x1.5555555555558p-2, -0x1.fffffffd2e892p-3,
    0x1.99999997184c4p-3, -0x1.5558b0dd98d46p-3, 0x1.2495452c0db51p-3,
};

/* (log(1 + r) - r + r^2/2) / r^3, for the same */
static const double LOG_PAIR_TERMS[6] = {
    0x1.5555555555558p-2, -0x1.0000000000002p-2, 0x1.99999997184c4p-3,
    -0x1.5555555314293p-3, 0x1.2495452c0db51p-3, -0x1.0002afa06fb70p-3,
};

/* 1 / (1 + i/128) to 8 bits, and minus its logarithm, split as LN2 is */
extern const keel_log_entry keel_log_table[129];

/* 64 / pi */
static const double ANGLE_STEPS_PER_RADIAN = 0x1.45f306dc9c883p+4;

/* pi / 64. The first two parts times a count below 2^23 are exact. */
static const double ANGLE_STEP[3] = {
    0x1.921fb54800000p-5, -0x1.de973dd000000p-36, 0x1.313198a2e0370p-66,
};

/* 2 pi */
static const keel_pair TURN = {0x1.921fb54442d18p+2, 0x1.1a62633145c07p-52};

/* (sin(r) - r) / r^3 in powers of r^2, within half a step */
static const double SIN_TERMS[3] = {
    -0x1.5555555555555p-3, 0x1.11111110c1449p-7, -0x1.a018aa070368dp-13,
};

/* (cos(r) - 1) / r^2, likewise */
static const double COS_TERMS[3] = {
    -0x1.ffffffffffffdp-2, 0x1.55555554a1c95p-5, -0x1.6c153ee00027cp-10,
};

/* sin(i pi/64), with a high part of at most 26 bits */
extern const keel_pair keel_sin_table[128];

/* 64 zeros, and then the bits of 1 / (2 pi) */
extern const uint32_t keel_turn_bits[40];

/* pi / 2. Sums of its high part and those of the table are exact. */
static const keel_pair HALF_PI = {0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54};

/* (atan(t) - t) / t^3 in powers of t^2, for |t| <= 1/128 */
static const double ATAN_TERMS[3] = {
    -0x1.5555555555547p-2, 0x1.9999999199bf7p-3, -0x1.248cf3e2df98ep-3,
};

/* atan(i/64) */
extern const keel_pair keel_atan_table[65];

/* The coefficient of t in log(gamma(2 + t)) */
static const keel_pair GAMMA_SLOPE = {0x1.b0ee6072093cep-2, 0x1.6cb90701fbfabp-58};

/* That of t^2 */
static const keel_pair GAMMA_BEND = {0x1.4a34cc4a60fa6p-2, 0x1.1873d8912200cp-56};

/* The rest over t^3, for |t| <= 1/2 */
static const double GAMMA_TERMS[20] = {
    -0x1.13e001a557607p-4, 0x1.51322ac7d8483p-6, -0x1.e404fc218f5fdp-8,
    0x1.7add6eadb6c3bp-9, -0x1.38ac5c2bf7600p-10, 0x1.0b36af8637fdcp-11,
    -0x1.d3fd4c7938767p-13, 0x1.a127b0f3c9dddp-14, -0x1.78de5adfa4127p-15,
    0x1.580dcdf868eaep-16, -0x1.3cbccfc2650d6p-17, 0x1.2597dacbf7802p-18,
    -0x1.11aad44c3e406p-19, 0x1.005d0b501e3b7p-20, -0x1.e3c69f8357e6ap-22,
    0x1.c8c3a522e06dap-23, -0x1.9ccd7c02d9245p-24, 0x1.87eecb4a09cddp-25,
    -0x1.053cd872da621p-25, 0x1.f3463896739e8p-27,
};

/* (log(2 pi) - 1) / 2 */
static const keel_pair STIRLING_BASE = {0x1.acfe390c97d69p-2, 0x1.3494bc9001442p-56};

/* The coefficients of 1/x, 1/x^3 and so on in Stirling's series */
static const double STIRLING_TERMS[8] = {
    0x1.5555555555555p-4, -0x1.6c16c16c16c17p-9, 0x1.a01a01a01a01ap-11,
    -0x1.3813813813814p-11, 0x1.b951e2b18ff23p-11, -0x1.f6ab0d9993c7dp-10,
    0x1.a41a41a41a41ap-8, -0x1.e4286cb0f5398p-6,
};
/* clang-format on */

#endif
