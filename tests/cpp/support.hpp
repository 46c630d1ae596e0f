/* Assertions on exceptions, and a type that another file has under the same name. */
#ifndef KEEL_TESTS_CPP_SUPPORT_HPP
#define KEEL_TESTS_CPP_SUPPORT_HPP

#include "tests/support/test.h"

#include <keel/keel.hpp>

/* The statement throws keel::error with this status, and its message contains `part`. */
#define CHECK_THROWS(statement, expected, part)   \
    do {                                          \
        keel_status thrown = KEEL_OK;             \
        try {                                     \
            statement;                            \
        } catch (const keel::error &failure) {    \
            thrown = failure.status();            \
            CHECK_CONTAINS(failure.what(), part); \
        }                                         \
        CHECK_EQUAL(thrown, expected);            \
    } while (false)

/* It is not a std::exception and has no text, so a test passes only if the object itself is
 * rethrown. */
struct Trouble {
    int number;
};

/* The statement throws this Trouble. */
#define CHECK_TROUBLE(statement, expected) \
    do {                                   \
        int thrown = -1;                   \
        try {                              \
            statement;                     \
        } catch (const Trouble &trouble) { \
            thrown = trouble.number;       \
        }                                  \
        CHECK_EQUAL(thrown, expected);     \
    } while (false)

/* `Private`, in the unnamed namespace of test_systems.cpp. */
const keel_type *private_type_of_systems();

#endif
