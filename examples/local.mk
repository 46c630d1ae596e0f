noinst_LTLIBRARIES += examples/support/libexample.la
examples_support_libexample_la_SOURCES = \
    examples/support/example.h examples/support/explain.c \
    examples/support/options.c examples/support/output.c \
    examples/support/system.c examples/support/system.h

# Examples link Keel statically, so that each is a real program that a profiler can run in place.
EXAMPLE_LIBS = examples/support/libexample.la libkeel.la -lm
EXAMPLE_LINK = -static

EXTRA_DIST += examples/README.md examples/demo.sh

# The files that melt and melt-mpi share.
MELT_COMMON = \
    examples/melt-src/command.c examples/melt-src/command.h \
    examples/melt-src/lattice.c examples/melt-src/pairs.c examples/melt-src/physics.h \
    examples/melt-src/systems.c examples/melt-src/systems.h

noinst_PROGRAMS += examples/melt
examples_melt_SOURCES = $(MELT_COMMON) examples/melt-src/main.c
examples_melt_LDADD = $(EXAMPLE_LIBS)
examples_melt_LDFLAGS = $(EXAMPLE_LINK)

noinst_PROGRAMS += examples/pasture
examples_pasture_SOURCES = \
    examples/pasture-src/main.c examples/pasture-src/model.h examples/pasture-src/picture.c \
    examples/pasture-src/populate.c examples/pasture-src/systems.c
examples_pasture_LDADD = $(EXAMPLE_LIBS)
examples_pasture_LDFLAGS = $(EXAMPLE_LINK)

noinst_PROGRAMS += examples/rollback
examples_rollback_SOURCES = examples/rollback.c
examples_rollback_LDADD = $(EXAMPLE_LIBS)
examples_rollback_LDFLAGS = $(EXAMPLE_LINK)

noinst_PROGRAMS += examples/graph
examples_graph_SOURCES = examples/graph.c
examples_graph_LDADD = $(EXAMPLE_LIBS)
examples_graph_LDFLAGS = $(EXAMPLE_LINK)

noinst_PROGRAMS += examples/groups
examples_groups_SOURCES = examples/groups.c
examples_groups_LDADD = $(EXAMPLE_LIBS)
examples_groups_LDFLAGS = $(EXAMPLE_LINK)

# The files that epidemic and epidemic-mpi share.
EPIDEMIC_COMMON = \
    examples/epidemic-src/model.c examples/epidemic-src/model.h \
    examples/epidemic-src/population.c \
    examples/epidemic-src/study.c examples/epidemic-src/study.h

noinst_PROGRAMS += examples/epidemic
examples_epidemic_SOURCES = $(EPIDEMIC_COMMON) examples/epidemic-src/main.c
examples_epidemic_LDADD = $(EXAMPLE_LIBS)
examples_epidemic_LDFLAGS = $(EXAMPLE_LINK)

noinst_PROGRAMS += examples/views
examples_views_SOURCES = examples/views.c
examples_views_LDADD = $(EXAMPLE_LIBS)
examples_views_LDFLAGS = $(EXAMPLE_LINK)

noinst_PROGRAMS += examples/tracking
examples_tracking_SOURCES = examples/tracking.c
examples_tracking_LDADD = $(EXAMPLE_LIBS)
examples_tracking_LDFLAGS = $(EXAMPLE_LINK)

noinst_PROGRAMS += examples/hierarchy
examples_hierarchy_SOURCES = examples/hierarchy.c
examples_hierarchy_LDADD = $(EXAMPLE_LIBS)
examples_hierarchy_LDFLAGS = $(EXAMPLE_LINK)

# These use nothing but Keel, so each can be copied out and built alone.
noinst_PROGRAMS += examples/commands
examples_commands_SOURCES = examples/commands.c
examples_commands_LDADD = libkeel.la
examples_commands_LDFLAGS = $(EXAMPLE_LINK)

noinst_PROGRAMS += examples/events
examples_events_SOURCES = examples/events.c
examples_events_LDADD = libkeel.la
examples_events_LDFLAGS = $(EXAMPLE_LINK)

noinst_PROGRAMS += examples/grid
examples_grid_SOURCES = examples/grid.c
examples_grid_LDADD = libkeel.la
examples_grid_LDFLAGS = $(EXAMPLE_LINK)

noinst_PROGRAMS += examples/jobs
examples_jobs_SOURCES = examples/jobs.c
examples_jobs_LDADD = libkeel.la
examples_jobs_LDFLAGS = $(EXAMPLE_LINK)

noinst_PROGRAMS += examples/links
examples_links_SOURCES = examples/links.c
examples_links_LDADD = libkeel.la
examples_links_LDFLAGS = $(EXAMPLE_LINK)

noinst_PROGRAMS += examples/prefabs
examples_prefabs_SOURCES = examples/prefabs.c
examples_prefabs_LDADD = libkeel.la
examples_prefabs_LDFLAGS = $(EXAMPLE_LINK)

noinst_PROGRAMS += examples/queries
examples_queries_SOURCES = examples/queries.c
examples_queries_LDADD = libkeel.la
examples_queries_LDFLAGS = $(EXAMPLE_LINK)

noinst_PROGRAMS += examples/sweep
examples_sweep_SOURCES = examples/sweep.c
examples_sweep_LDADD = libkeel.la
examples_sweep_LDFLAGS = $(EXAMPLE_LINK)

noinst_PROGRAMS += examples/tallies
examples_tallies_SOURCES = examples/tallies.c
examples_tallies_LDADD = libkeel.la
examples_tallies_LDFLAGS = $(EXAMPLE_LINK)

noinst_PROGRAMS += examples/timers
examples_timers_SOURCES = examples/timers.c
examples_timers_LDADD = libkeel.la
examples_timers_LDFLAGS = $(EXAMPLE_LINK)

if HAVE_CXX
noinst_PROGRAMS += examples/inventory
endif
examples_inventory_SOURCES = examples/inventory.cpp
examples_inventory_LDADD = libkeel.la
examples_inventory_LDFLAGS = $(EXAMPLE_LINK)

if HAVE_MPI
noinst_PROGRAMS += examples/melt-mpi examples/epidemic-mpi
endif
RANKS_COMMON = examples/support/ranks.c examples/support/ranks.h

examples_melt_mpi_SOURCES = $(MELT_COMMON) $(RANKS_COMMON) \
    examples/melt-mpi-src/bricks.c examples/melt-mpi-src/bricks.h examples/melt-mpi-src/main.c \
    examples/melt-mpi-src/part.c examples/melt-mpi-src/part.h
examples_melt_mpi_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CFLAGS)
examples_melt_mpi_LDADD = libkeel-mpi.la $(EXAMPLE_LIBS) $(MPI_LIBS)
examples_melt_mpi_LDFLAGS = $(EXAMPLE_LINK)

examples_epidemic_mpi_SOURCES = $(EPIDEMIC_COMMON) $(RANKS_COMMON) examples/epidemic-src/main_mpi.c
examples_epidemic_mpi_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CFLAGS)
examples_epidemic_mpi_LDADD = libkeel-mpi.la $(EXAMPLE_LIBS) $(MPI_LIBS)
examples_epidemic_mpi_LDFLAGS = $(EXAMPLE_LINK)

if HAVE_JSON
noinst_PROGRAMS += examples/network
endif
examples_network_SOURCES = \
    examples/network-src/main.c \
    examples/network-src/model.c examples/network-src/model.h
examples_network_LDADD = libkeel-json.la $(EXAMPLE_LIBS) $(JSON_LIBS)
examples_network_LDFLAGS = $(EXAMPLE_LINK)
EXTRA_DIST += examples/network-src/closure.json

if HAVE_JSON
noinst_PROGRAMS += examples/skirmish
BUILT_SOURCES += examples/skirmish-src/scene.inc
endif
examples_skirmish_SOURCES = \
    examples/skirmish-src/game.h examples/skirmish-src/inspect.c \
    examples/skirmish-src/main.c examples/skirmish-src/systems.c
examples_skirmish_LDADD = libkeel-json.la $(EXAMPLE_LIBS) $(JSON_LIBS)
examples_skirmish_LDFLAGS = $(EXAMPLE_LINK)
if HAVE_INSPECT
examples_skirmish_LDADD += libkeel-inspect.la $(INSPECT_LIBS)
endif

# The default scene is built in, as a list of bytes.
EXTRA_DIST += examples/skirmish-src/scene.json
CLEANFILES += examples/skirmish-src/scene.inc
examples/skirmish-src/scene.inc: examples/skirmish-src/scene.json
	$(AM_V_GEN)$(MKDIR_P) examples/skirmish-src && \
	    od -An -v -tu1 $(srcdir)/examples/skirmish-src/scene.json | sed 's/[0-9][0-9]*/&,/g' >$@
