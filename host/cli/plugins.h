// --plugin: a user's own join as one more strategy.
#pragma once

#include "cli/cli.h"

// Adds the plug-in to jb_strategies. It stays loaded until the program ends.
bool jb_load_plugin(const char *path, jb_arena *arena, jb_error *error);

// Without --strategy, a command runs the plug-ins that it was given.
bool jb_default_to_plugins(jb_invocation *invocation, jb_error *error);

// Fails, with the invocation marked as wrong, if a plug-in made the execution's result and the
// reference disagrees.
bool jb_check_plugin(jb_invocation *invocation, const jb_execution *execution, jb_error *error);
