# Writes each fenced C block of a Markdown page to PREFIX-N.c, counting from 1, and prints that
# file's name and the block's line. Compilers then report errors at the page's own lines.
#
#     awk -v prefix=PREFIX -f blocks.awk PAGE
/^ *```/ {
    if (file != "") {
        close(file)
        file = ""
    } else if ($0 ~ /^ *```[cC] *$/) {
        file = prefix "-" ++count ".c"
        printf "#line %d \"%s\"\n", FNR + 1, FILENAME > file
        print file, FNR
    }
    next
}
file != "" { print > file }
