EXTRA_DIST += tests/examples/common.sh

TESTS += tests/examples/short.sh
dist_check_SCRIPTS += tests/examples/short.sh

TESTS += tests/examples/melt.sh
dist_check_SCRIPTS += tests/examples/melt.sh

TESTS += tests/examples/pasture.sh
dist_check_SCRIPTS += tests/examples/pasture.sh

SLOW_TESTS += tests/examples/demo.sh
dist_check_SCRIPTS += tests/examples/demo.sh

TESTS += tests/examples/rollback.sh
dist_check_SCRIPTS += tests/examples/rollback.sh

TESTS += tests/examples/epidemic.sh
dist_check_SCRIPTS += tests/examples/epidemic.sh

if HAVE_JSON
TESTS += tests/examples/network.sh tests/examples/skirmish.sh
endif
dist_check_SCRIPTS += tests/examples/network.sh tests/examples/skirmish.sh
