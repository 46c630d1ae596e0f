check_PROGRAMS += tests/model/check
TESTS += tests/model/check
tests_model_check_SOURCES = \
    tests/model/generate.c tests/model/generate_scripts.c tests/model/maker.h \
    tests/model/generate_legal.c tests/model/generate_views.c \
    tests/model/print.c tests/model/program.h tests/model/rules.c \
    tests/model/model.h tests/model/model_flush.c tests/model/model_ops.c \
    tests/model/model_run.c tests/model/model_world.c \
    tests/model/model_timers.c tests/model/model_watch.c tests/model/subject_timers.c \
    tests/model/model_bulk.c tests/model/model_views.c \
    tests/model/model_hiding.c tests/model/model_links.c tests/model/model_names.c \
    tests/model/model_prefabs.c tests/model/model_reactions.c \
    tests/model/script_relations.c tests/model/subject_relations.c \
    tests/model/monitor.c tests/model/monitor.h \
    tests/model/conflicts.c tests/model/schedule.c tests/model/schedule.h \
    tests/model/script.c tests/model/script.h \
    tests/model/playback.h tests/model/subject.h tests/model/subject_hooks.c \
    tests/model/subject_chunks.c tests/model/subject_order.c \
    tests/model/subject_local.c tests/model/subject_look.c \
    tests/model/subject_ops.c tests/model/subject_restore.c tests/model/subject_run.c \
    tests/model/subject_systems.c tests/model/subject_types.c tests/model/subject_world.c \
    tests/model/subject_routes.c tests/model/subject_views.c \
    tests/model/test_programs.c \
    tests/model/trace.c tests/model/trace.h
tests_model_check_LDADD = $(TEST_LIBS)
tests_model_check_LDFLAGS = $(TEST_LINK)
