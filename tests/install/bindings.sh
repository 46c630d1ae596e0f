#!/bin/sh
# Runs bindings.py on the shared library, where Python can load it. `make check` supplies the
# environment.
set -u
library=${abs_builddir:?}/.libs/libkeel.so

cannot_run() {
    echo "SKIP Python's ctypes: $1"
    exit 77
}

[ -z "${KEEL_SANITIZER:-}" ] || cannot_run "a sanitized library needs a sanitized interpreter"
[ -z "${KEEL_LAUNCHER:-}" ] || cannot_run "this library is for another platform"
[ -e "$library" ] || cannot_run "this build has no shared library"
python3 -c 'import ctypes' 2>/dev/null || cannot_run "python3 with ctypes is not installed"
exec python3 "${abs_srcdir:?}/tests/install/bindings.py" "$library"
