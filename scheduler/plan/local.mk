pkginclude_HEADERS += include/keel/plan.h include/keel/workload.h
libkeel_la_SOURCES += \
    scheduler/plan/describe.c \
    scheduler/plan/edges.c \
    scheduler/plan/explain.c \
    scheduler/plan/inspect.c \
    scheduler/plan/item.c scheduler/plan/item.h \
    scheduler/plan/order.c scheduler/plan/order.h \
    scheduler/plan/overlap.c scheduler/plan/overlap.h \
    scheduler/plan/pipelines.c \
    scheduler/plan/plan.c scheduler/plan/plan.h \
    scheduler/plan/sort.c \
    scheduler/plan/steps.c \
    scheduler/plan/workload.c scheduler/plan/workload.h
