#!/bin/sh
# Makes ./configure in a clone. A release tarball has it already.
set -e
cd "$(dirname "$0")"
for need in autoreconf:autoconf automake:automake libtoolize:libtool; do
    if ! command -v "${need%:*}" >/dev/null && ! command -v "g${need%:*}" >/dev/null; then
        echo "${need%:*} is missing: install ${need#*:}" >&2
        exit 1
    fi
done
exec autoreconf --install
