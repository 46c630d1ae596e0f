#!/bin/sh
# Makes ./configure in a clone. A release tarball has it already.
set -e
cd "$(dirname "$0")"
mkdir -p m4
exec autoreconf --install
