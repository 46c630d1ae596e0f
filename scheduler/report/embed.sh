#!/bin/sh
# embed.sh TOP FOLDER NAME: prints TOP/FOLDER/page.html as the C array NAME, with each line
# "@include FILE" replaced by that file. FILE is in FOLDER or, if it has a slash, a path from TOP.
# The array is of bytes because C11 promises only short string literals.
set -eu
cd "$1"
page=$(while IFS= read -r line; do
    case $line in
    '@include '*/*) cat "${line#@include }" || exit 1 ;;
    '@include '*) cat "$2/${line#@include }" || exit 1 ;;
    *) printf '%s\n' "$line" ;;
    esac
done <"$2/page.html")
echo "extern const unsigned char $3[];"
echo "const unsigned char $3[] = {"
printf '%s\n' "$page" | od -An -v -tu1 | sed 's/[0-9][0-9]*/&,/g'
echo '0};'
