if HAVE_INSPECT
lib_LTLIBRARIES += libkeel-inspect.la
pkginclude_HEADERS += include/keel/inspect.h
pkgconfig_DATA += keel-inspect.pc
endif

libkeel_inspect_la_SOURCES = \
    addons/inspect/call.h addons/inspect/calls.c \
    addons/inspect/control.c addons/inspect/control.h \
    addons/inspect/history.c addons/inspect/history.h \
    addons/inspect/history_disabled.c addons/inspect/history_disabled.h \
    addons/inspect/history_reader.c \
    addons/inspect/edit.c \
    addons/inspect/entity.c \
    addons/inspect/fields.c addons/inspect/fields.h \
    addons/inspect/http.c \
    addons/inspect/inspector.c addons/inspect/inspector.h \
    addons/inspect/replay.c addons/inspect/replay.h \
    addons/inspect/map.c \
    addons/inspect/reply.c \
    addons/inspect/report.c addons/inspect/report.h \
    addons/inspect/request.c \
    addons/inspect/series.c addons/inspect/series.h \
    addons/inspect/search.c addons/inspect/search_terms.c addons/inspect/search_terms.h \
    addons/inspect/tree.c addons/inspect/tree.h \
    addons/inspect/types.c \
    addons/inspect/values.c addons/inspect/values.h \
    addons/inspect/server.c addons/inspect/server.h \
    addons/inspect/state.c
libkeel_inspect_la_LIBADD = libkeel.la $(INSPECT_LIBS) -lm
libkeel_inspect_la_LDFLAGS = $(LIBRARY_LDFLAGS)

INSPECT_PAGE = \
    addons/inspect/page/canvas.js addons/inspect/page/dom.js \
    addons/inspect/page/entities.js addons/inspect/page/entity.js \
    addons/inspect/page/field.js addons/inspect/page/layout.css \
    addons/inspect/page/list.js addons/inspect/page/live.js \
    addons/inspect/page/main.js addons/inspect/page/map-colours.js \
    addons/inspect/page/map-drawing.js addons/inspect/page/map-fields.js \
    addons/inspect/page/map.js addons/inspect/page/page.html \
    addons/inspect/page/panes.css addons/inspect/page/panes.js \
    addons/inspect/page/plots.js addons/inspect/page/protocol.js \
    addons/inspect/page/search.js addons/inspect/page/selection.js \
    addons/inspect/page/systems.js addons/inspect/page/transport.js \
    addons/inspect/page/tree.js addons/inspect/page/types.js \
    addons/inspect/page/why.js
EXTRA_DIST += $(INSPECT_PAGE)
nodist_libkeel_inspect_la_SOURCES = addons/inspect/embedded.c
CLEANFILES += addons/inspect/embedded.c
addons/inspect/embedded.c: $(INSPECT_PAGE) $(REPORT_PAGE)
	$(AM_V_GEN)$(MKDIR_P) addons/inspect && \
	    $(SHELL) $(srcdir)/scheduler/report/embed.sh $(srcdir) addons/inspect/page \
	        keel_inspect_page >$@.tmp && mv $@.tmp $@
