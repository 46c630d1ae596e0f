/** @file
 * All of Keel for C++17: header-only, over the C API, which stays within reach.
 *
 * **Errors.** A call that fails throws keel::error, or what the program's own code threw. Without
 * exceptions it returns false or null, and keel_error_message() says why. A dead entity or a
 * missing component is an answer, and no error, for a call that only looks or takes away.
 *
 * **Threads and pointers** follow the rules of the C functions of the same names. */
#ifndef KEEL_KEEL_HPP
#define KEEL_KEEL_HPP

#include <keel/cpp/cursor.hpp>
#include <keel/cpp/workload.hpp>
#include <keel/keel.h>

#endif
