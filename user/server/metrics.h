// Writes metrics in Prometheus's text format. The agent and the server's routes call it, from any
// thread.
#pragma once

#include <stdio.h>

// Starts a family of metrics. `name` comes without "smolder_". A name that ends in "_total" is a
// counter, and any other is a gauge.
void metrics_describe(FILE *out, const char *name, const char *help);
// Writes one series of the family. `key` is NULL for a series without a label.
void metrics_add(FILE *out, const char *name, const char *key, const char *value, double number);

struct metric_label {
	const char *key, *value;
};

void metrics_add_labelled(FILE *out, const char *name, const struct metric_label *labels,
			  size_t count, double number);
// A family of one series.
void metrics_write(FILE *out, const char *name, const char *help, double number);
// The CPU time and the memory of this process, as PART_cpu_seconds_total and PART_resident_bytes.
void metrics_write_own_cost(FILE *out, const char *part);
