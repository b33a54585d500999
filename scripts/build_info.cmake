# Writes build_info.c, touching it only when something in it has changed.
execute_process(COMMAND git -C "${SOURCE}" describe --always --dirty --abbrev=12 --exclude=*
  OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(NOT commit)
  set(commit unknown)
endif()
file(CONFIGURE OUTPUT build_info.c ESCAPE_QUOTES CONTENT [[
#include "bench/build.h"

const jb_build_info jb_build = {"@VERSION@", "@commit@", "@COMPILER@", "@FLAGS@"};
]])
