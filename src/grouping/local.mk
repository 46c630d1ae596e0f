pkginclude_HEADERS += include/keel/advice.h
libkeel_la_SOURCES += \
    src/grouping/advice.c \
    src/grouping/automatic.c src/grouping/automatic.h \
    src/grouping/proposal.c src/grouping/proposal.h \
    src/grouping/section.c
