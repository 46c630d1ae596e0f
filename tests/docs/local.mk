SLOW_TESTS += tests/docs/check.sh
dist_check_SCRIPTS += tests/docs/check.sh
EXTRA_DIST += tests/docs/blocks.awk
