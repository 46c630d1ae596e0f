#!/bin/sh
# ./dev docs: the API reference. An undocumented public name is an error.
. tools/common.sh

need_packages doxygen
rm -rf build/api
mkdir -p build/api
doxygen Doxyfile
echo "The API reference: build/api/html/index.html"
