# The kernels and their test alone, for an architecture that an emulator runs.
cmake_minimum_required(VERSION 3.18)
project(joinbench_kernels LANGUAGES C)
set(CMAKE_C_STANDARD 17)
add_compile_options(-O2 -Wall -Wextra -Werror -fno-strict-aliasing)
add_subdirectory(../../kernels kernels)
add_executable(test_kernels ../test_kernels.c)
target_link_libraries(test_kernels PRIVATE jb_kernels -static)
