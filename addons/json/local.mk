if HAVE_JSON
lib_LTLIBRARIES += libkeel-json.la
pkginclude_HEADERS += include/keel/json.h
pkgconfig_DATA += keel-json.pc
endif

libkeel_json_la_SOURCES = \
    addons/json/apply.c \
    addons/json/buffer.c addons/json/buffer.h \
    addons/json/c_locale.h \
    addons/json/check.c \
    addons/json/create.c \
    addons/json/entries.c \
    addons/json/failure.c addons/json/failure.h \
    addons/json/links.c \
    addons/json/parameters.c \
    addons/json/parse.c addons/json/parse.h \
    addons/json/read_value.c \
    addons/json/reader.c addons/json/reader.h \
    addons/json/reference.c \
    addons/json/world.h \
    addons/json/write_reference.c \
    addons/json/write_scene.c \
    addons/json/write_value.c \
    addons/json/writer.c addons/json/writer.h
libkeel_json_la_LIBADD = libkeel.la $(JSON_LIBS) -lm
libkeel_json_la_LDFLAGS = $(LIBRARY_LDFLAGS)
