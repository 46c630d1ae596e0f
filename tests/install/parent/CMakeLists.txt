# A project that builds Keel from KEEL_SOURCE as a part of itself, with flags that Keel must undo.
# FetchContent ends in add_subdirectory, so this tries both.
cmake_minimum_required(VERSION 3.14)
project(parent C)
add_compile_options(-ffast-math -flto -fno-asynchronous-unwind-tables -fno-unwind-tables)

include(FetchContent)
FetchContent_Declare(keel SOURCE_DIR "${KEEL_SOURCE}")
FetchContent_MakeAvailable(keel)

set_property(DIRECTORY PROPERTY COMPILE_OPTIONS -Wall -Werror)
add_executable(first "${PROGRAMS}/README-1.c")
target_link_libraries(first PRIVATE keel::keel)
add_executable(agree "${PROGRAMS}/agree.c")
target_link_libraries(agree PRIVATE keel::static keel::reproducible)
target_compile_options(agree PRIVATE -O2 -march=native)

if(KEEL_WITH_JSON)
  add_executable(scene "${PROGRAMS}/scene.c")
  target_link_libraries(scene PRIVATE keel::json)
endif()

if(KEEL_WITH_INSPECT)
  add_executable(inspected "${PROGRAMS}/inspected.c")
  target_link_libraries(inspected PRIVATE keel::inspect)
endif()

if(KEEL_WITH_MPI)
  add_executable(ranks "${PROGRAMS}/ranks.c")
  target_link_libraries(ranks PRIVATE keel::mpi)
endif()
