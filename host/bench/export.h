// Writing results as a result file, or with a line for each case as CSV or Markdown.
#pragma once

#include <jansson.h>

#include "runtime/error.h"

typedef enum { JB_FORMAT_JSON, JB_FORMAT_CSV, JB_FORMAT_MARKDOWN } jb_result_format;

// By the extension: .csv, .md or .markdown, and otherwise JSON.
jb_result_format jb_format_of(const char *path);

// With no path, Markdown goes to standard output.
bool jb_export(json_t *results, const char *path, jb_error *error);
