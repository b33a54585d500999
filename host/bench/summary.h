// A comparison or a gate, for a terminal, a pull request and a CI server.
#pragma once

#include <stdio.h>

#include "bench/changes.h"

void jb_write_summary(FILE *stream, const jb_changes *changes);
void jb_write_markdown_summary(FILE *stream, const jb_changes *changes);
void jb_write_junit(FILE *stream, const jb_changes *changes);
