// Prints the totals of `smolder stat`, as a screen or as the fields of `perf stat -x`. That command
// calls it on the main thread.
#pragma once

#include "stat/totals.h"

#include <stdio.h>

void stat_report_write(const struct stat_totals *totals, const char *title, FILE *out);
// Each line starts with `prefix`.
void stat_report_write_fields(const struct stat_totals *totals, const char *prefix,
			      const char *separator, FILE *out);
