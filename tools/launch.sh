#!/bin/sh
# launch.sh TEST: how `make check` starts a test. A program goes through KEEL_LAUNCHER, which is an
# emulator or the like in a build for another platform. A script runs here.
# shellcheck disable=SC2086 # A list of words.
case $1 in
*.sh) exec "$@" ;;
*) exec ${KEEL_LAUNCHER:-} "$@" ;;
esac
