cmake_minimum_required(VERSION 3.18)
project(joinbench VERSION 0.2.0 LANGUAGES C CXX
  DESCRIPTION "Benchmark suite and library of relational joins for CPUs and OpenCL devices")

set(JB_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")
option(JB_EMULATE_AVX512 "Build the AVX-512 kernels on SIMDe, so that any AVX2 CPU can test them" OFF)
option(JB_TESTS "Build the tests" OFF)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_C_STANDARD 17)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The program and the shared library are linked from the same objects.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
# Kernels view the same buffers as words of either width, and results must not depend on whether
# the compiler fuses a multiplication with an addition.
set(options -Wall -Wextra -Wshadow -fno-strict-aliasing -ffp-contract=off)
list(APPEND options -falign-functions=64) # or an edit changes the speed of the code after it
if(JB_SANITIZE)
  list(APPEND options -g1 -fsanitize=${JB_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${JB_SANITIZE})
  add_compile_definitions(JB_SANITIZED)
endif()
add_compile_options(${options})
add_compile_definitions(_GNU_SOURCE CL_TARGET_OPENCL_VERSION=120)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libraries REQUIRED IMPORTED_TARGET hwloc jansson popt OpenCL benchmark)
pkg_check_modules(jemalloc REQUIRED IMPORTED_TARGET jemalloc)

add_subdirectory(kernels)

# Compiles text files into the program, as a list of jb_embedded_file.
function(embed symbol)
  add_custom_command(OUTPUT ${symbol}.c VERBATIM
    COMMAND ${CMAKE_COMMAND} -DSYMBOL=${symbol} "-DFILES=${ARGN}"
            -P ${PROJECT_SOURCE_DIR}/scripts/embed.cmake
    DEPENDS ${ARGN} scripts/embed.cmake)
  target_sources(jb_host PRIVATE ${symbol}.c)
endfunction()

file(GLOB_RECURSE host_sources CONFIGURE_DEPENDS host/*.c host/*.cpp workloads/*.c)
list(FILTER host_sources EXCLUDE REGEX "/host/(cli|mpi)/[^/]*$")
add_library(jb_host STATIC ${host_sources} build_info.c)
target_include_directories(jb_host PUBLIC host host/include ${jemalloc_INCLUDE_DIRS})
# jemalloc takes over malloc, which only a program may do.
target_link_libraries(jb_host
  PUBLIC jb_kernels PkgConfig::libraries Threads::Threads m ${CMAKE_DL_LIBS}
  INTERFACE $<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:PkgConfig::jemalloc>)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_options(jb_host PRIVATE -mpopcnt) # every x86-64 CPU since 2008 has it
endif()

file(GLOB suites CONFIGURE_DEPENDS workloads/suites/*.json)
embed(jb_suites ${suites})
include(host/bench/page/page.cmake)

# In this order they are one OpenCL program.
set(opencl_sources common/hash.h common/bloom.h common/compare.h common/device.h opencl/tile.cl
    opencl/rows.cl opencl/scan.cl opencl/radix.cl opencl/match.cl opencl/table.cl opencl/merge.cl
    opencl/filter.cl opencl/terms.cl opencl/loop.cl)
list(TRANSFORM opencl_sources PREPEND ${PROJECT_SOURCE_DIR}/kernels/)
embed(jb_opencl_sources ${opencl_sources})

string(TOUPPER ${CMAKE_BUILD_TYPE} build_type)
string(JOIN " " flags ${CMAKE_C_FLAGS} ${CMAKE_C_FLAGS_${build_type}} ${options})
add_custom_target(build_info BYPRODUCTS build_info.c VERBATIM
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DVERSION=${PROJECT_VERSION}
          "-DCOMPILER=${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}" "-DFLAGS=${flags}"
          -P ${PROJECT_SOURCE_DIR}/scripts/build_info.cmake)
add_dependencies(jb_host build_info)

file(GLOB cli_sources CONFIGURE_DEPENDS host/cli/*.c)
list(FILTER cli_sources EXCLUDE REGEX "/start\\.c$")
add_library(jb_cli OBJECT ${cli_sources})
target_link_libraries(jb_cli PUBLIC jb_host)
add_executable(joinbench host/cli/start.c)
target_link_libraries(joinbench PRIVATE jb_cli)
include(host/mpi/mpi.cmake)

# libjoinbench is the C API and what that draws from jb_host, with a memory.c that needs no jemalloc.
# It stays loaded, since a result's release callbacks may be called at any time.
add_library(jb_library SHARED host/api/session.c host/runtime/memory.c)
target_compile_definitions(jb_library PRIVATE JB_LIBRARY)
target_link_libraries(jb_library PRIVATE jb_host)
target_link_options(jb_library PRIVATE LINKER:--as-needed,--exclude-libs,ALL,-z,defs,-z,nodelete)
set_target_properties(jb_library PROPERTIES OUTPUT_NAME joinbench EXPORT_NAME joinbench
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

if(NOT JB_SANITIZE)
  include(packaging/install.cmake)
endif()

if(JB_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
