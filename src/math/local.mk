pkginclude_HEADERS += include/keel/math.h
libkeel_la_SOURCES += \
    src/math/agreement.c \
    src/math/atan.c \
    src/math/exp.c src/math/exp.h \
    src/math/gamma.c \
    src/math/log.c src/math/log.h \
    src/math/pair.h \
    src/math/pow.c \
    src/math/rounding.h \
    src/math/sin.c \
    src/math/tables.c src/math/tables.h
EXTRA_DIST += src/math/tables.py
