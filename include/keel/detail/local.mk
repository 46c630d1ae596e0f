detaildir = $(pkgincludedir)/detail
detail_HEADERS = \
    include/keel/detail/accessor.h \
    include/keel/detail/accumulate.h \
    include/keel/detail/change.h \
    include/keel/detail/command.h \
    include/keel/detail/compiler.h \
    include/keel/detail/derived.h \
    include/keel/detail/entity.h \
    include/keel/detail/event.h \
    include/keel/detail/export.h \
    include/keel/detail/flag.h \
    include/keel/detail/guard.h \
    include/keel/detail/kind.h \
    include/keel/detail/macros.h \
    include/keel/detail/math.h \
    include/keel/detail/members.h \
    include/keel/detail/outbox.h \
    include/keel/detail/parameters.h \
    include/keel/detail/prefab.h \
    include/keel/detail/query.h \
    include/keel/detail/system.h \
    include/keel/detail/timer.h \
    include/keel/detail/type.h \
    include/keel/detail/upgrade.h \
    include/keel/detail/view.h \
    include/keel/detail/workload.h
