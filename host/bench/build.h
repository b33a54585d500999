// How this program was built. The build writes the definition.
#pragma once

typedef struct {
    const char *version, *commit, *compiler, *flags;
} jb_build_info;

extern const jb_build_info jb_build;
