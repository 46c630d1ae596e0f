EXTRA_DIST += tests/cpp/misuse.cpp.in
dist_check_SCRIPTS += tests/cpp/misuse.sh

if HAVE_CXX
check_PROGRAMS += tests/cpp/cxx tests/cpp/no-exceptions
TESTS += tests/cpp/cxx tests/cpp/no-exceptions tests/cpp/misuse.sh
tests_cpp_cxx_SOURCES = \
    tests/cpp/support.hpp \
    tests/cpp/test_fields.cpp \
    tests/cpp/test_systems.cpp \
    tests/cpp/test_types.cpp
tests_cpp_cxx_LDADD = $(TEST_LIBS)
tests_cpp_cxx_LDFLAGS = $(TEST_LINK)
# Optimising these files would take several times as long as compiling and running them.
$(tests_cpp_cxx_OBJECTS): CXXFLAGS += -O0
tests_cpp_no_exceptions_SOURCES = tests/cpp/test_no_exceptions.cpp
tests_cpp_no_exceptions_CXXFLAGS = $(AM_CXXFLAGS) -fno-exceptions -fno-rtti
tests_cpp_no_exceptions_LDADD = $(TEST_LIBS)
tests_cpp_no_exceptions_LDFLAGS = $(TEST_LINK)
endif
