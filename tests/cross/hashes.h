/* What the tests of this folder compute on every platform. A failure prints the line as it would
 * have to be. Change one only with a change that is meant to alter results or the bytes of files,
 * and then run ./dev cross. */
#ifndef KEEL_TESTS_CROSS_HASHES_H
#define KEEL_TESTS_CROSS_HASHES_H

#define COLONY_WHEN_SAVED 0x7a1e66799a110f5d
#define COLONY_AT_THE_END 0x615f25ce8ab0216b
#define COLONY_FILE 0xad652feafa0bfc16
#define COLONY_TABLE 0x029a163082000fe2
#define NUMBERS_WRITTEN 0xe67598c129c94e30
#define NUMBERS_READ 0xc0a240b927b2e7bc
#define DRAWS_FOR_MANY_KEYS 0xcffe954594666e34

#endif
