# Which requests the installed package accepts. check.sh gives its VERSION.
cmake_minimum_required(VERSION 3.19)
project(versions C)

function(expect wanted)
  find_package(keel ${ARGN} QUIET NO_DEFAULT_PATH PATHS "${CMAKE_PREFIX_PATH}")
  if((wanted AND NOT keel_FOUND) OR (keel_FOUND AND NOT wanted))
    message(SEND_ERROR "'${ARGN}' with ${CMAKE_SIZEOF_VOID_P}-byte pointers should give ${wanted}")
  endif()
endfunction()

expect(TRUE)
expect(TRUE ${VERSION} EXACT)
expect(FALSE 999)
expect(TRUE 0.0...${VERSION})
expect(TRUE ${VERSION}...<999)
expect(FALSE 0.0...<${VERSION})
expect(FALSE 0.0...<0.1)
expect(FALSE 0.0...0.0.9)
expect(FALSE 998...999)

math(EXPR CMAKE_SIZEOF_VOID_P "12 - ${CMAKE_SIZEOF_VOID_P}")
expect(FALSE)
expect(FALSE ${VERSION})
