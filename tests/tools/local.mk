SLOW_TESTS += tests/tools/check.sh
dist_check_SCRIPTS += tests/tools/check.sh
