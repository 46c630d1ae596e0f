# Builds and runs release 0.1's programs, for compat.sh. It is given `source`, which is that
# release's tree, `headers` and `library`.
VPATH = $(source)
FLAGS = -O0 -pthread -ffp-contract=off -D_GNU_SOURCE -I$(headers) -I$(source) \
    -Wall -Wextra -pedantic -Wshadow -Werror
LIBS = -pthread -L$(library) -Wl,-rpath,$(library) -lkeel -lm

# The test files that use the public API alone.
TESTS = $(addprefix tests/, \
    jobs/test_batches jobs/test_loops \
    loop/test_csv_load loop/test_csv_write loop/test_driver loop/test_ensemble loop/test_timer_systems \
    plan/test_building plan/test_edges plan/test_order \
    property/test_changes property/test_derived property/test_indexes property/test_keys \
    property/test_kinds property/test_model property/test_queries \
    run/test_conditions sim/test_random \
    storage/test_components storage/test_groups storage/test_hooks types/test_registry \
    view/test_access view/test_advice view/test_auto_group view/test_counters view/test_joins \
    view/test_loops view/test_macros view/test_slices view/test_terms \
    world/test_commands world/test_events world/test_hierarchy world/test_no_memory \
    world/test_reductions)
EXAMPLES = epidemic graph groups hierarchy melt pasture rollback tracking views

objects = $(patsubst $(source)/%.c,%.o,$(wildcard $(addprefix $(source)/,$1)))

all: $(TESTS:=.log) $(EXAMPLES:%=examples/%.log)

.SECONDARY:
.SECONDEXPANSION:

%.o: %.c
	mkdir -p $(@D)
	$(CC) -std=c11 $(FLAGS) -c $< -o $@
%.o: %.cpp
	mkdir -p $(@D)
	$(CXX) -std=c++17 $(FLAGS) -c $< -o $@

# The fixtures make two private calls. One only lets a small machine use more threads, and these
# tests never reach the other.
private.o:
	echo 'void keel_pool_assume_cores(void *pool, unsigned cores) {}' \
	    'void keel_pool_awake(void) { __builtin_trap(); }' | $(CC) -x c -c - -o $@

fixtures.a: private.o $(call objects,tests/support/*.c tests/world/fixture.c tests/jobs/fixture.c \
        tests/plan/fixture.c tests/loop/fixture.c)
	$(AR) rcs $@ $^

tests/%.test: tests/%.o fixtures.a
	$(CXX) $^ -lcunit $(LIBS) -o $@

$(EXAMPLES:%=examples/%): examples/%: $$(filter-out examples/epidemic-src/main_mpi.o, \
        $$(call objects,examples/$$*.c examples/$$*-src/*.c examples/support/[eo]*.c))
	$(CC) $^ $(LIBS) -o $@

# A program may fail tests, which compat.sh judges, but must reach its last line.
RUN = srcdir=$(source) abs_srcdir=$(source) abs_builddir=$(CURDIR) $1 >$@ 2>&1; \
    tail -n 1 $@ | grep -q '^[1-9][0-9]* passed, ' || { cat $@; exit 1; }
tests/%.log: tests/%.test
	$(call RUN,$<)
examples/%.log: examples/%
	$(call RUN,$(source)/tests/examples/$*.sh)
