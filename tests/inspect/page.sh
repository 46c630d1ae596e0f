#!/bin/sh
# The inspector's page, in headless Chromium. CHROMIUM may name the browser.
# shellcheck source=tests/examples/common.sh
. "${abs_srcdir:?}/tests/examples/common.sh"
host_only "the page is the same on all"
export CHROMIUM="${CHROMIUM:-chromium}"

if [ "${HAVE_INSPECT:-}" != yes ] || [ "${HAVE_JSON:-}" != yes ]; then
    echo "SKIP: the page's tests need libkeel-inspect and libkeel-json"
    exit 77
fi
if ! command -v node >/dev/null || ! command -v "$CHROMIUM" >/dev/null; then
    echo "SKIP: the page's tests need node and $CHROMIUM"
    exit 77
fi
node "$abs_srcdir/tests/inspect/page.js" "$@"
