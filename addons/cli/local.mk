bin_PROGRAMS = addons/cli/keel
dist_man1_MANS = addons/cli/keel.1

addons_cli_keel_SOURCES = \
    addons/cli/commands.h \
    addons/cli/csv.c \
    addons/cli/diff.c addons/cli/diff.h addons/cli/diff_values.c \
    addons/cli/format.c addons/cli/format.h \
    addons/cli/info.c \
    addons/cli/json.c \
    addons/cli/main.c \
    addons/cli/output.c addons/cli/output.h \
    addons/cli/saved.c addons/cli/saved.h \
    addons/cli/system.c addons/cli/system.h \
    addons/cli/view.c
addons_cli_keel_CPPFLAGS = $(AM_CPPFLAGS)
addons_cli_keel_LDADD =
if HAVE_JSON
addons_cli_keel_LDADD += libkeel-json.la $(JSON_LIBS)
else
addons_cli_keel_CPPFLAGS += -DWITHOUT_JSON
endif
if HAVE_INSPECT
addons_cli_keel_LDADD += libkeel-inspect.la $(INSPECT_LIBS)
else
addons_cli_keel_CPPFLAGS += -DWITHOUT_INSPECT
endif
addons_cli_keel_LDADD += libkeel.la -lm
