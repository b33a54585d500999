# Builds both C examples against an installed joinbench.
cmake_minimum_required(VERSION 3.18)
project(joinbench_examples LANGUAGES C)
find_package(joinbench 0.1 REQUIRED)

add_executable(join join.c)
target_link_libraries(join PRIVATE joinbench::joinbench)

add_library(chained MODULE plugin.c)
target_link_libraries(chained PRIVATE joinbench::joinbench)
set_target_properties(chained PROPERTIES PREFIX "")
