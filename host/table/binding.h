// What the words of a condition mean: which column a name stands for, and how two operands compare.
#pragma once

#include "table/condition.h"

// Finds the column. With `side` JB_CONSTANT the name may be in either table, but not in both.
bool jb_bind_column(jb_operand *operand, jb_side side, const char *name, const jb_scope *scope);

// Types a comparison and adds it to the condition. `fractional` says that an offset is not whole.
bool jb_bind_term(jb_condition *condition, jb_term term, bool fractional, const jb_scope *scope);
