TESTS += tests/install/bindings.sh
if WINDOWS
TESTS += tests/install/dll.sh
endif
dist_check_SCRIPTS += tests/install/bindings.sh tests/install/dll.sh

EXTRA_DIST += \
    tests/install/CMakeLists.txt \
    tests/install/bindings.py \
    tests/install/check.sh \
    tests/install/old/CMakeLists.txt \
    tests/install/parent/CMakeLists.txt \
    tests/install/reuse.sh \
    tests/install/symbols.sh \
    tests/install/symbols.txt \
    tests/install/versions/CMakeLists.txt

# A tarball must build where there are no autotools.
AM_DISTCHECK_CONFIGURE_FLAGS = ACLOCAL=false AUTOCONF=false AUTOHEADER=false AUTOMAKE=false

installcheck-local:
	$(AM_V_at)$(AM_TESTS_ENVIRONMENT) \
	    bindir='$(bindir)' mandir='$(mandir)' \
	    libdir='$(libdir)' includedir='$(includedir)' version='$(PACKAGE_VERSION)' \
	    shared='$(enable_shared)' static='$(enable_static)' $(srcdir)/tests/install/check.sh
