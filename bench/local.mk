# bench/run builds the drivers itself, since each peer is optional.
EXTRA_DIST += bench/run bench/drivers.mk bench/compile bench/drivers bench/harness bench/scenes
dist_check_SCRIPTS += bench/check.sh
TESTS += bench/check.sh
