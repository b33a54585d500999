#include "join/types.h"

const jb_type_info jb_types[JB_JOIN_TYPES] = {
    [JB_INNER] = {"inner", "", {.pairs = true}, false},
    [JB_CROSS] = {"cross", "", {.pairs = true}, false},
    [JB_LEFT_OUTER] = {"left", "leftouter", {.pairs = true, .unmatched[JB_LEFT] = true}, false},
    [JB_RIGHT_OUTER] = {"right", "rightouter", {.pairs = true, .unmatched[JB_RIGHT] = true}, false},
    [JB_FULL_OUTER] = {"full",
                       "outer fullouter",
                       {.pairs = true, .unmatched = {true, true}},
                       false},
    [JB_SEMI] = {"semi", "leftsemi", {.matched[JB_LEFT] = true}, false},
    [JB_ANTI] = {"anti", "leftanti", {.unmatched[JB_LEFT] = true}, false},
    [JB_NOT_IN] = {"not_in", "", {.unmatched[JB_LEFT] = true}, true},
};
