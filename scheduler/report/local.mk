pkginclude_HEADERS += include/keel/report.h
libkeel_la_SOURCES += \
    scheduler/report/arrangement.c \
    scheduler/report/confinement.c \
    scheduler/report/dot.c \
    scheduler/report/idle.h \
    scheduler/report/json.c \
    scheduler/report/output.c scheduler/report/output.h \
    scheduler/report/perf.c scheduler/report/perf.h \
    scheduler/report/prices.c scheduler/report/prices.h \
    scheduler/report/record.c scheduler/report/record.h \
    scheduler/report/simulate.c \
    scheduler/report/summary.c scheduler/report/summary.h \
    scheduler/report/text.c \
    scheduler/report/trace.c \
    scheduler/report/write.c

REPORT_PAGE = \
    scheduler/report/embed.sh \
    scheduler/report/page/page.html scheduler/report/page/page.css \
    scheduler/report/page/arrangement.js scheduler/report/page/confinement.js \
    scheduler/report/page/common.js scheduler/report/page/graph.js \
    scheduler/report/page/overview.js scheduler/report/page/tables.js \
    scheduler/report/page/timeline.js
EXTRA_DIST += $(REPORT_PAGE)
nodist_libkeel_la_SOURCES = scheduler/report/embedded.c
CLEANFILES += scheduler/report/embedded.c
scheduler/report/embedded.c: $(REPORT_PAGE)
	$(AM_V_GEN)$(MKDIR_P) scheduler/report && \
	    $(SHELL) $(srcdir)/scheduler/report/embed.sh $(srcdir) scheduler/report/page \
	        keel_report_page >$@.tmp && mv $@.tmp $@
