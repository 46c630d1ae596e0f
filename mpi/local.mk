if HAVE_MPI
lib_LTLIBRARIES += libkeel-mpi.la
pkginclude_HEADERS += include/keel/mpi.h
pkgconfig_DATA += keel-mpi.pc
endif

libkeel_mpi_la_SOURCES = \
    mpi/buffer.c mpi/buffer.h \
    mpi/ensemble.c \
    mpi/exchange.c mpi/exchange.h \
    mpi/ghosts.c \
    mpi/link.c mpi/link.h \
    mpi/meeting.c mpi/meeting.h \
    mpi/migration.c \
    mpi/reduction.c \
    mpi/transfer.c mpi/transfer.h
libkeel_mpi_la_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CFLAGS)
libkeel_mpi_la_LIBADD = libkeel.la $(MPI_LIBS)
libkeel_mpi_la_LDFLAGS = $(LIBRARY_LDFLAGS)
