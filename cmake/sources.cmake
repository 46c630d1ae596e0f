# Gives CMakeLists.txt the sources that Automake's files list, so that there is no second list.

# keel_read(VARIABLE PATH): a file of Keel's tree. CMake runs again when it changes.
function(keel_read variable path)
  set(path "${CMAKE_CURRENT_SOURCE_DIR}/${path}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
  file(READ "${path}" text)
  set(${variable} "${text}" PARENT_SCOPE)
endfunction()

# keel_sources(VARIABLE NAME): the C files of libNAME. Automake's conditionals are not read.
function(keel_sources variable name)
  string(MAKE_C_IDENTIFIER "lib${name}_la_SOURCES" list_name)
  keel_read(makefile Makefile.am)
  string(REGEX MATCHALL "(src|scheduler|addons)/[a-z_]+/local\\.mk" parts "${makefile}")
  set(sources "")
  foreach(part IN LISTS parts)
    keel_read(text "${part}")
    string(REPLACE "\\\n" " " text "\n${text}")
    string(REGEX MATCHALL "\n${list_name} \\+?=[^\n]*" lines "${text}")
    string(REGEX MATCHALL "[^ ;]+/[^ ;]+" files "${lines}")
    list(APPEND sources ${files})
  endforeach()
  list(FILTER sources INCLUDE REGEX "\\.c$")
  set(${variable} "${sources}" PARENT_SCOPE)
endfunction()

# keel_embed_page(OUTPUT): what scheduler/report/embed.sh writes, where there may be no shell.
function(keel_embed_page output)
  keel_read(page scheduler/report/page/page.html)
  string(REGEX MATCHALL "@include [^\n]+" lines "${page}")
  foreach(line IN LISTS lines)
    string(REPLACE "@include " "scheduler/report/page/" path "${line}")
    keel_read(text "${path}")
    string(REPLACE "${line}\n" "${text}" page "${page}")
  endforeach()
  file(WRITE "${output}.html" "${page}")
  file(READ "${output}.html" bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  file(GENERATE OUTPUT "${output}" CONTENT
    "#include \"scheduler/report/output.h\"\nconst unsigned char keel_report_page[] = {${bytes}0};\n")
endfunction()
