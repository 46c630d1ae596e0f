pkginclude_HEADERS += include/keel/random.h
libkeel_la_SOURCES += \
    src/random/block.h \
    src/random/continuous.c \
    src/random/counts.c \
    src/random/draw.h \
    src/random/kernel.h \
    src/random/kernel_body.h \
    src/random/kernel_portable.c \
    src/random/kernel_x86.c \
    src/random/many.c \
    src/random/random.c \
    src/random/words.h
