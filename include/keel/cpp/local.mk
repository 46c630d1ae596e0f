pkginclude_HEADERS += include/keel/keel.hpp
cppdir = $(pkgincludedir)/cpp
cpp_HEADERS = \
    include/keel/cpp/commands.hpp \
    include/keel/cpp/context.hpp \
    include/keel/cpp/copyable.hpp \
    include/keel/cpp/cursor.hpp \
    include/keel/cpp/declaration.hpp \
    include/keel/cpp/describe.hpp \
    include/keel/cpp/entity.hpp \
    include/keel/cpp/error.hpp \
    include/keel/cpp/events.hpp \
    include/keel/cpp/lookups.hpp \
    include/keel/cpp/misuse.hpp \
    include/keel/cpp/name.hpp \
    include/keel/cpp/options.hpp \
    include/keel/cpp/pool.hpp \
    include/keel/cpp/saving.hpp \
    include/keel/cpp/schema.hpp \
    include/keel/cpp/shared.hpp \
    include/keel/cpp/signature.hpp \
    include/keel/cpp/state.hpp \
    include/keel/cpp/systems.hpp \
    include/keel/cpp/terms.hpp \
    include/keel/cpp/type.hpp \
    include/keel/cpp/view.hpp \
    include/keel/cpp/workload.hpp \
    include/keel/cpp/world.hpp
