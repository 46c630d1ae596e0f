pkginclude_HEADERS += include/keel/plan.h include/keel/workload.h
libkeel_la_SOURCES += \
    scheduler/plan/edges.c \
    scheduler/plan/explain.c \
    scheduler/plan/inspect.c \
    scheduler/plan/item.c scheduler/plan/item.h \
    scheduler/plan/order.c scheduler/plan/order.h \
    scheduler/plan/plan.c scheduler/plan/plan.h \
    scheduler/plan/sort.c \
    scheduler/plan/steps.c \
    scheduler/plan/workload.c scheduler/plan/workload.h
