#!/bin/sh
# Reports, read by a JSON parser, Graphviz and headless Chromium. CHROMIUM may name the browser.
# shellcheck source=tests/examples/common.sh
. "${abs_srcdir:?}/tests/examples/common.sh"
export CHROMIUM="${CHROMIUM:-chromium}"

# read_with PROGRAM CHECK NAME
read_with() {
    if command -v python3 >/dev/null && command -v "$1" >/dev/null; then
        check "$3" python3 "$abs_srcdir/tests/report/exports.py" "$2"
    else
        skip "$3 (it needs python3 and $1)"
    fi
}

check "the samples are written" "$(runnable "$abs_builddir/tests/report/samples")"
read_with python3 text "the text is UTF-8 and has every name"
read_with python3 json "the JSON parses and has every name"
read_with python3 trace "the trace parses and its events nest"
read_with dot dot "Graphviz draws every name as text"
read_with "$CHROMIUM" page "the page works in a browser"
finish
