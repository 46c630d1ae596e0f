EXTRA_DIST += tests/examples/common.sh

TESTS += tests/examples/graph.sh
dist_check_SCRIPTS += tests/examples/graph.sh

TESTS += tests/examples/groups.sh
dist_check_SCRIPTS += tests/examples/groups.sh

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

TESTS += tests/examples/views.sh
dist_check_SCRIPTS += tests/examples/views.sh

TESTS += tests/examples/tracking.sh
dist_check_SCRIPTS += tests/examples/tracking.sh

TESTS += tests/examples/hierarchy.sh
dist_check_SCRIPTS += tests/examples/hierarchy.sh

if HAVE_CXX
TESTS += tests/examples/inventory.sh
endif
dist_check_SCRIPTS += tests/examples/inventory.sh

if HAVE_JSON
TESTS += tests/examples/network.sh tests/examples/skirmish.sh
endif
dist_check_SCRIPTS += tests/examples/network.sh tests/examples/skirmish.sh
