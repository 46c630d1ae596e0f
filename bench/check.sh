#!/bin/sh
# Tests the benchmark harness. It measures nothing.
[ -z "${KEEL_LAUNCHER:-}" ] || { echo "skipped: it runs no program of this build"; exit 77; }
command -v python3 >/dev/null || { echo "skipped: python3 is not installed"; exit 77; }
PYTHONPATH=$(dirname "$0") exec python3 -B -m harness.tests
