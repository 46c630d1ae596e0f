noinst_LTLIBRARIES += examples/support/libexample.la
examples_support_libexample_la_SOURCES = \
    examples/support/example.h examples/support/options.c examples/support/output.c

# Examples link Keel statically, so that each is a real program that a profiler can run in place.
EXAMPLE_LIBS = examples/support/libexample.la libkeel.la -lm
EXAMPLE_LINK = -static
