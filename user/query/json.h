// Turns the results of queries into the documents that docs/api.md describes. The API's routes call
// it on the connection's thread, and own what it returns.
#pragma once

#include "base/json.h"
#include "query/fleet.h"

// `limit` is the largest number of values of each label, of series, or of rows.
struct json_object *labels_to_json(const struct breakdown *breakdown, size_t limit);
struct json_object *timeline_to_json(struct breakdown *breakdown, const char *by, size_t limit);
struct json_object *top_to_json(const struct fleet_result *result, size_t limit);
struct json_object *outliers_to_json(const struct fleet_result *result, size_t limit);
struct json_object *sides_to_json(const struct fleet_result *result);
