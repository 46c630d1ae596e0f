#!/bin/sh
# embed.sh FOLDER: prints FOLDER/page.html as a C array, with each line "@include FILE" replaced by
# that file. The array is of bytes because C11 promises only short string literals.
set -eu
cd "$1"
page=$(while IFS= read -r line; do
    case $line in
    '@include '*) cat "${line#@include }" || exit 1 ;;
    *) printf '%s\n' "$line" ;;
    esac
done <page.html)
echo '#include "scheduler/report/output.h"'
echo 'const unsigned char keel_report_page[] = {'
printf '%s\n' "$page" | od -An -v -tu1 | sed 's/[0-9][0-9]*/&,/g'
echo '0};'
