# Writes each fenced C or C++ block of a Markdown page to PREFIX-N.c or PREFIX-N.cpp, counting each
# from 1, and prints that file's name and the block's line.
# Compilers then report errors at the page's own lines.
#
#     awk -v prefix=PREFIX -f blocks.awk PAGE
/^ *```/ {
    if (file != "") {
        close(file)
        file = ""
    } else if ($0 ~ /^ *```([cC]|cpp) *$/) {
        suffix = /cpp/ ? ".cpp" : ".c"
        file = prefix "-" ++count[suffix] suffix
        printf "#line %d \"%s\"\n", FNR + 1, FILENAME > file
        print file, FNR
    }
    next
}
file != "" { print > file }
