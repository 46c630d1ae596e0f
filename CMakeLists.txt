# Keel as a part of a CMake project, through add_subdirectory or FetchContent. It gives the targets
# of the installed package. Installing, the tests and the examples belong to configure and make.
cmake_minimum_required(VERSION 3.14...3.25)
include("${CMAKE_CURRENT_LIST_DIR}/cmake/sources.cmake")
keel_read(configure_ac configure.ac)
string(REGEX MATCH "AC_INIT\\(.Keel., .([0-9.]+)" _ "${configure_ac}")
project(keel VERSION "${CMAKE_MATCH_1}" LANGUAGES C)
if(MSVC)
  message(FATAL_ERROR "Keel's library needs GCC or Clang, and on Windows MinGW-w64. "
                      "Under MSVC, link the DLL that MinGW builds: see docs/platforms.md.")
endif()
include(cmake/keel-usage.cmake)

option(KEEL_WITH_JSON "Build keel::json, which needs Jansson" OFF)
option(KEEL_WITH_INSPECT "Build keel::inspect, which needs CivetWeb and Jansson" OFF)
option(KEEL_WITH_MPI "Build keel::mpi, which needs MPI" OFF)

find_package(Threads REQUIRED)
include(CheckCCompilerFlag)

# keel_need(find_path|find_library VARIABLE NAME PACKAGE)
function(keel_need command variable name package)
  if(command STREQUAL "find_path")
    find_path(${variable} ${name})
  else()
    find_library(${variable} ${name})
  endif()
  if(NOT ${variable})
    message(FATAL_ERROR "Keel needs ${name}: install ${package}, or set ${variable}.")
  endif()
endfunction()

# These come after the parent project's flags, so that those cannot change Keel's results. With
# link-time optimisation, GCC would inline Keel's arithmetic into a caller that fuses multiplies and
# adds. Makefile.am explains the unwind tables.
set(flags -fno-fast-math ${_keel_reproducible_flags} -fno-lto -funwind-tables)
# configure.ac gives the reasons for these.
set(wanted -fno-semantic-interposition -Wa,-mbranches-within-32B-boundaries
           -mbranches-within-32B-boundaries)
if(MINGW)
  list(APPEND wanted -Wa,-muse-unaligned-vector-move)
endif()
foreach(flag IN LISTS wanted)
  string(MAKE_C_IDENTIFIER "keel_ACCEPTS${flag}" accepted)
  # Clang only warns of a flag for another processor.
  check_c_compiler_flag("-Werror ${flag}" ${accepted})
  if(${accepted})
    list(APPEND flags ${flag})
  endif()
endforeach()

# keel_library(NAME ALIAS): libNAME, from the sources that Automake lists for it.
function(keel_library name alias)
  keel_sources(sources ${name})
  add_library(${name} ${sources})
  add_library(keel::${alias} ALIAS ${name})
  set_target_properties(${name} PROPERTIES
    C_STANDARD 11 C_EXTENSIONS OFF C_VISIBILITY_PRESET hidden UNITY_BUILD OFF
    DEFINE_SYMBOL KEEL_BUILDING_DLL SOVERSION ${PROJECT_VERSION_MAJOR})
  target_include_directories(${name} BEFORE PUBLIC include PRIVATE src .)
  target_compile_definitions(${name} PRIVATE _GNU_SOURCE _FILE_OFFSET_BITS=64)
  target_compile_options(${name} PRIVATE ${flags})
  target_compile_features(${name} INTERFACE ${_keel_standards})
  target_link_libraries(${name} PRIVATE m Threads::Threads)
endfunction()

keel_need(find_path keel_CK_INCLUDE_DIR ck_pr.h libck-dev)
keel_need(find_library keel_CK_LIBRARY ck libck-dev)
keel_need(find_path keel_XXHASH_INCLUDE_DIR xxhash.h libxxhash-dev)
keel_need(find_path keel_RANDOM123_INCLUDE_DIR Random123/philox.h librandom123-dev)
# iconv is part of glibc and musl, and a library of its own on macOS and Windows.
find_package(Iconv REQUIRED)
keel_library(keel keel)
keel_embed_page(keel scheduler/report/page keel_report_page)
target_include_directories(keel SYSTEM PRIVATE
  "${keel_CK_INCLUDE_DIR}" "${keel_XXHASH_INCLUDE_DIR}" "${keel_RANDOM123_INCLUDE_DIR}")
target_link_libraries(keel PRIVATE "${keel_CK_LIBRARY}" Iconv::Iconv ${_keel_system_libraries})
if(NOT BUILD_SHARED_LIBS)
  add_library(keel::static ALIAS keel)
endif()

add_library(keel-reproducible INTERFACE)
add_library(keel::reproducible ALIAS keel-reproducible)
target_compile_options(keel-reproducible INTERFACE "${_keel_reproducible_options}")

if(KEEL_WITH_JSON OR KEEL_WITH_INSPECT)
  keel_need(find_path keel_JANSSON_INCLUDE_DIR jansson.h libjansson-dev)
  keel_need(find_library keel_JANSSON_LIBRARY jansson libjansson-dev)
endif()

if(KEEL_WITH_JSON)
  keel_library(keel-json json)
  target_include_directories(keel-json SYSTEM PRIVATE "${keel_JANSSON_INCLUDE_DIR}")
  target_link_libraries(keel-json PUBLIC keel PRIVATE "${keel_JANSSON_LIBRARY}")
endif()

if(KEEL_WITH_INSPECT)
  keel_need(find_path keel_CIVETWEB_INCLUDE_DIR civetweb.h libcivetweb-dev)
  keel_need(find_library keel_CIVETWEB_LIBRARY civetweb libcivetweb-dev)
  keel_library(keel-inspect inspect)
  keel_embed_page(keel-inspect addons/inspect/page keel_inspect_page)
  target_include_directories(keel-inspect SYSTEM PRIVATE
    "${keel_CIVETWEB_INCLUDE_DIR}" "${keel_JANSSON_INCLUDE_DIR}")
  target_link_libraries(keel-inspect PUBLIC keel
    PRIVATE "${keel_CIVETWEB_LIBRARY}" "${keel_JANSSON_LIBRARY}")
endif()

if(KEEL_WITH_MPI)
  find_package(MPI REQUIRED COMPONENTS C)
  keel_library(keel-mpi mpi)
  target_link_libraries(keel-mpi PUBLIC keel MPI::MPI_C)
endif()
