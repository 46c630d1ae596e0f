/* What the tests of this folder compute on every platform. A failure prints the line as it would
 * have to be. Change one only with a change that is meant to alter results or the bytes of files,
 * and then run ./dev cross. */
#ifndef KEEL_TESTS_CROSS_HASHES_H
#define KEEL_TESTS_CROSS_HASHES_H

#define COLONY_WHEN_SAVED 0x7a1e66799a110f5d
#define COLONY_AT_THE_END 0x9f2d07c10c3a5547
#define COLONY_FILE 0x7e084d0259a10132
#define COLONY_TABLE 0x162577b3fa8dc774
#define NUMBERS_WRITTEN 0xe67598c129c94e30
#define NUMBERS_READ 0xc0a240b927b2e7bc
#define DRAWS_FOR_MANY_KEYS 0xcffe954594666e34

#endif
