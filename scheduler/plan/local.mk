pkginclude_HEADERS += include/keel/plan.h include/keel/workload.h
