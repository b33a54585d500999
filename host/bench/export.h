// Writing results as a result file, or with a line for each case as CSV or Markdown.
#pragma once

#include <jansson.h>

#include "runtime/error.h"

typedef enum { JB_FORMAT_JSON, JB_FORMAT_CSV, JB_FORMAT_MARKDOWN } jb_result_format;

#define JB_RESULT_FORMATS "JSON, CSV or Markdown"
#define JB_RESULT_SUFFIXES ".json .csv .md .markdown"

// By the extension: .csv, .md or .markdown, and otherwise JSON, as with no path.
jb_result_format jb_format_of(const char *path);

// With no path, to standard output.
bool jb_export(json_t *results, jb_result_format format, const char *path, jb_error *error);
