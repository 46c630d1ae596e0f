check_PROGRAMS += tests/snapshot/check
TESTS += tests/snapshot/check
tests_snapshot_check_SOURCES = \
    tests/snapshot/scene.h \
    tests/snapshot/tape.h \
    tests/snapshot/test_bytes.c \
    tests/snapshot/test_files.c \
    tests/snapshot/test_files_windows.c \
    tests/snapshot/test_format.c \
    tests/snapshot/test_hash.c \
    tests/snapshot/test_leftovers.c \
    tests/snapshot/test_local.c \
    tests/snapshot/test_memory.c \
    tests/snapshot/test_pack.c \
    tests/snapshot/test_rollback.c \
    tests/snapshot/test_sameness.c \
    tests/snapshot/test_schedule.c \
    tests/snapshot/test_strict.c \
    tests/snapshot/test_upgrade.c \
    tests/snapshot/test_verify.c \
    tests/snapshot/test_version_1.c \
    tests/snapshot/version_1.h
tests_snapshot_check_LDADD = $(TEST_LIBS)
tests_snapshot_check_LDFLAGS = $(TEST_LINK) -Wl,--wrap=write,--wrap=fsync,--wrap=rename
if WINDOWS
tests_snapshot_check_LDFLAGS += \
    -Wl,--wrap=__imp_WriteFile,--wrap=__imp_FlushFileBuffers,--wrap=__imp_MoveFileExW \
    -Wl,--wrap=__imp_GetFileAttributesW
endif

EXTRA_DIST += tests/snapshot/version-1.keel
EXTRA_DIST += tests/snapshot/fuzz.h tests/snapshot/fuzz_load.c tests/snapshot/fuzz_unpack.c
