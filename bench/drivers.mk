# Builds the drivers into drivers/ of the current directory, beside a built libkeel. bench/run sets
# ROOT, PEERS and FLAGS. A peer that is not installed has no driver, and the harness says so.

# $(call has,HEADER) is not empty if the C++ compiler finds the header.
has = $(shell printf '\043if !__has_include(<$(1)>)\n\043error\n\043endif\n' | \
              $(CXX) -std=c++20 -I$(PEERS)/include -fsyntax-only -xc++ - 2>/dev/null && echo yes)

# With gcc's default budget, a large driver stops inlining a header-only library halfway.
INLINE := $(shell $(CC) -Werror --param inline-unit-growth=1000 -fsyntax-only -xc /dev/null \
                  2>/dev/null && echo --param inline-unit-growth=1000)
COMMON = $(FLAGS) $(INLINE) -pthread -Wall -Wextra -pedantic -Wshadow -D_GNU_SOURCE -MMD -MP \
         -I$(ROOT) -I$(ROOT)/include

# $(call objects,FOLDER) names an object for each C file in a folder of bench/.
objects = $(patsubst $(ROOT)/bench/%.c,objects/%.o,$(wildcard $(ROOT)/bench/$(1)/*.c))

SCENES = $(call objects,scenes)
FLECS = $(if $(FLECS_PREFIX),$(firstword $(wildcard \
        $(addprefix $(FLECS_PREFIX)/,lib*/libflecs_static.a lib*/libflecs.a lib*/libflecs.so))))

INSPECT = $(wildcard .libs/libkeel-inspect.a)

PROGRAMS := arrays epidemic keel compile-keel pasture $(if $(FLECS),flecs compile-flecs) \
            $(if $(call has,entt/entity/registry.hpp),entt compile-entt) \
            $(if $(call has,taskflow/taskflow.hpp),taskflow) \
            $(if $(call has,oneapi/tbb/flow_graph.h),tbb)

.PHONY: all
all: $(addprefix drivers/,$(PROGRAMS))
	rm -f $(filter-out $^,$(wildcard drivers/*))

objects/%.o: $(ROOT)/bench/%.c $(ROOT)/bench/drivers.mk
	@mkdir -p $(@D)
	$(CC) -std=c11 $(COMMON) $(PEER_FLAGS) -c $< -o $@

objects/%.o: $(ROOT)/bench/%.cpp $(ROOT)/bench/drivers.mk
	@mkdir -p $(@D)
	$(CXX) -std=c++20 $(COMMON) -g1 -DNDEBUG -isystem $(PEERS)/include -c $< -o $@

objects/drivers/flecs/%.o: PEER_FLAGS = -DNDEBUG -isystem $(FLECS_PREFIX)/include
objects/drivers/keel/lived_in.o: PEER_FLAGS = $(if $(INSPECT),-DHAVE_INSPECT)
objects/drivers/keel/lived_in.o: $(INSPECT)

LINK = $(CC)
drivers/entt drivers/keel drivers/taskflow drivers/tbb: LINK = $(CXX)
drivers/tbb: LIBS = -ltbb
drivers/flecs: LIBS = $(FLECS) -Wl,-rpath,$(dir $(FLECS))
drivers/keel: LIBS = $(shell . ./libkeel.la && echo $$dependency_libs) \
                     $(if $(INSPECT),-lcivetweb -ljansson)

drivers/arrays: $(call objects,drivers/arrays) $(SCENES)
drivers/flecs: $(call objects,drivers/flecs) $(SCENES)
drivers/keel: $(call objects,drivers/keel) objects/drivers/keel/lambdas.o $(SCENES) $(INSPECT) \
              .libs/libkeel.a

drivers/arrays drivers/flecs drivers/keel:
	@mkdir -p $(@D)
	$(LINK) $(FLAGS) -pthread $^ $(LIBS) -lm -o $@

# A script that times the compiler on one small program, with any flags that it is given.
drivers/compile-%: $(ROOT)/bench/drivers.mk
	@mkdir -p $(@D)
	printf '#!/bin/sh\nexec python3 -B %s "$$@"\n' '$(ROOT)/bench/compile/timed.py $(CXX) -std=c++17 \
	    -DNDEBUG -I$(ROOT)/include -I$(PEERS)/include $(FLECS_PREFIX:%=-I%/include) \
	    -c $(ROOT)/bench/compile/$*.cpp -o /dev/null' >$@
	chmod +x $@

drivers/%: objects/drivers/%.o $(SCENES)
	@mkdir -p $(@D)
	$(LINK) $(FLAGS) -pthread $^ $(LIBS) -lm -o $@

.SECONDARY:
-include $(wildcard objects/*/*.d objects/*/*/*.d)
