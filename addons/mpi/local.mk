if HAVE_MPI
lib_LTLIBRARIES += libkeel-mpi.la
pkginclude_HEADERS += include/keel/mpi.h
pkgconfig_DATA += keel-mpi.pc
endif

libkeel_mpi_la_SOURCES = \
    addons/mpi/buffer.c addons/mpi/buffer.h \
    addons/mpi/connection.c addons/mpi/connection.h \
    addons/mpi/ensemble.c \
    addons/mpi/exchange.c addons/mpi/exchange.h \
    addons/mpi/ghosts.c \
    addons/mpi/migration.c \
    addons/mpi/reduction.c \
    addons/mpi/rows.c addons/mpi/rows.h \
    addons/mpi/sync.c addons/mpi/sync.h \
    addons/mpi/transfer.c addons/mpi/transfer.h \
    addons/mpi/workers.c addons/mpi/workers.h
libkeel_mpi_la_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CFLAGS)
libkeel_mpi_la_LIBADD = libkeel.la $(MPI_LIBS)
libkeel_mpi_la_LDFLAGS = $(LIBRARY_LDFLAGS)
