# Defines the target joinbench::joinbench.
include("${CMAKE_CURRENT_LIST_DIR}/joinbench-targets.cmake")
