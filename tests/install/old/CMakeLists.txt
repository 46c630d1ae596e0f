# A C++ project with the oldest policies that this CMake has, and a standard too old for Keel.
if(CMAKE_VERSION VERSION_LESS 4)
  cmake_minimum_required(VERSION 2.6)
else()
  cmake_minimum_required(VERSION 3.5)
endif()
project(old CXX)
set(CMAKE_CXX_STANDARD 11)

find_package(keel REQUIRED)

file(WRITE "${PROJECT_BINARY_DIR}/old.cpp" "#include <keel/version.h>
static_assert(__cplusplus >= 201703L, \"keel::keel must ask for C++17\");
int main() { return keel_version() != KEEL_VERSION; }
")
add_executable(old "${PROJECT_BINARY_DIR}/old.cpp")
target_link_libraries(old PRIVATE keel::keel)
