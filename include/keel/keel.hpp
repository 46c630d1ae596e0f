/** @file
 * Keel's C++17 interface. It is header-only, and the C API can be used beside it.
 *
 * **Errors.** A call that fails throws keel::error, or rethrows what the program's own code threw.
 * Without exceptions it returns false or null, and keel_error_message() says why. For calls that
 * only look up or remove something, a dead entity or a missing component is not an error: they
 * return false or null.
 *
 * **Threads and pointers** follow the rules of the C functions of the same names. */
#ifndef KEEL_KEEL_HPP
#define KEEL_KEEL_HPP

#include <keel/cpp/cursor.hpp>
#include <keel/cpp/workload.hpp>
#include <keel/keel.h>

#endif
