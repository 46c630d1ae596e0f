# What Keel asks of its users' compilers, whether it is installed or a part of their build.

# Some releases of CMake refuse the standard of a language that the project has not enabled.
set(_keel_standards
  "$<$<BOOL:$<C_COMPILER_ID>>:c_std_11>" "$<$<BOOL:$<CXX_COMPILER_ID>>:cxx_std_17>")

set(_keel_reproducible_flags "")
if(NOT MSVC)
  set(_keel_reproducible_flags -ffp-contract=off)
  if(CMAKE_SIZEOF_VOID_P EQUAL 4 AND CMAKE_SYSTEM_PROCESSOR MATCHES "86|AMD64" AND NOT EMSCRIPTEN)
    list(APPEND _keel_reproducible_flags -msse2 -mfpmath=sse)
  endif()
elseif("${CMAKE_C_COMPILER_ID} ${CMAKE_CXX_COMPILER_ID}" MATCHES "Clang")
  set(_keel_reproducible_flags /clang:-ffp-contract=off)
endif()
# The compilers of a target's other languages, such as CUDA, would refuse them.
set(_keel_reproducible_options
  "$<$<OR:$<COMPILE_LANGUAGE:C>,$<COMPILE_LANGUAGE:CXX>>:${_keel_reproducible_flags}>")

set(_keel_system_libraries "")
if(WIN32)
  set(_keel_system_libraries synchronization advapi32)
endif()
