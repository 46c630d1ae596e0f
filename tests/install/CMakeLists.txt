# A user's project, which check.sh builds beside copies of the README's program.
cmake_minimum_required(VERSION 3.13)
project(first C)

find_package(keel 0.1 REQUIRED)

add_executable(first README-1.c)
target_link_libraries(first PRIVATE keel::keel)

add_executable(agree agree.c)
target_link_libraries(agree PRIVATE keel::keel keel::reproducible)
target_compile_options(agree PRIVATE -O2 -march=native)

if(WITH_STATIC)
  find_package(keel REQUIRED COMPONENTS static)
  add_executable(first-static README-1.c)
  target_link_libraries(first-static PRIVATE keel::static)
endif()

if(WITH_JSON)
  find_package(keel REQUIRED COMPONENTS json)
  add_executable(scene scene.c)
  target_link_libraries(scene PRIVATE keel::json)
endif()

if(WITH_INSPECT)
  find_package(keel REQUIRED COMPONENTS inspect)
  add_executable(inspected inspected.c)
  target_link_libraries(inspected PRIVATE keel::inspect)
endif()

if(WITH_MPI)
  find_package(keel REQUIRED COMPONENTS mpi)
  add_executable(ranks ranks.c)
  target_link_libraries(ranks PRIVATE keel::mpi)
endif()
