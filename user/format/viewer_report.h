// Gives the viewer the report on requests, in the words of the text format, with what it needs to
// link each part to the graph. Only viewer_data.c calls it, on the thread that writes the output.
#pragma once

#include "base/json.h"
#include "format/graph.h"

// Writes the member "report", if the graph's profile has requests and wall time.
void viewer_report_write(const struct graph *graph, struct json_writer *json);
