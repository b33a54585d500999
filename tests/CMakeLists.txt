pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

# This one uses no library, so that it can be cross-compiled too.
add_executable(test_kernels test_kernels.c)
target_link_libraries(test_kernels PRIVATE jb_kernels)
add_test(NAME kernels COMMAND test_kernels)

add_executable(ask_statistics ask_statistics.c) # for test_statistics.py
target_link_libraries(ask_statistics PRIVATE jb_host)

add_library(support STATIC support.c)
target_link_libraries(support PUBLIC jb_host PkgConfig::cmocka)

foreach(name runtime check joins auto primitives devices order all_kernels)
  add_executable(test_${name} test_${name}.c)
  target_link_libraries(test_${name} PRIVATE support)
  if(NOT name STREQUAL all_kernels) # scripts/test runs that one under Oclgrind
    add_test(NAME ${name} COMMAND test_${name})
  endif()
endforeach()
target_link_options(test_order PRIVATE LINKER:--wrap=jb_parallel)
include(faults.cmake)
add_test(NAME opencl_joins COMMAND test_joins opencl)

# A driver's thread-local block is an ordinary heap block, which the leak check scans in any case.
# Left to intercept it, the sanitizer takes one that starts 16 bytes into a page for a block of an
# old glibc, reads its bounds from a header that is not there, and crashes at exit.
set(environment ASAN_OPTIONS=allocator_may_return_null=1:intercept_tls_get_addr=0
    LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/driver_leaks.txt)
set_tests_properties(primitives devices opencl_joins opencl_faults PROPERTIES LABELS opencl
  ENVIRONMENT "${environment}")
set_tests_properties(joins primitives PROPERTIES COST 100) # the longest start first

# For test_plugins.py.
add_library(chained MODULE ../docs/examples/plugin.c)
add_library(pairs MODULE faulty_plugin.c)
target_include_directories(chained PRIVATE ../host/include)
target_include_directories(pairs PRIVATE ../host/include)

# Only a build with -DJB_SANITIZE=...,fuzzer-no-link can link it; the others lint it.
add_executable(fuzz EXCLUDE_FROM_ALL fuzz.c)
target_link_libraries(fuzz PRIVATE jb_host)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
