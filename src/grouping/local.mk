pkginclude_HEADERS += include/keel/advice.h
libkeel_la_SOURCES += \
    src/grouping/advice.c \
    src/grouping/arrangement.c \
    src/grouping/choice.c src/grouping/choice.h \
    src/grouping/depth_order.c src/grouping/depth_order.h \
    src/grouping/proposal.c src/grouping/proposal.h \
    src/grouping/sample.c src/grouping/sample.h \
    src/grouping/save_archetypes.c \
    src/grouping/save_choices.c \
    src/grouping/sections.h
