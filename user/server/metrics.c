#include "server/metrics.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

void metrics_describe(FILE *out, const char *name, const char *help)
{
	fprintf(out, "# HELP smolder_%s %s\n# TYPE smolder_%s %s\n", name, help, name,
		text_ends_with(name, "_total") ? "counter" : "gauge");
}

static void write_label(FILE *out, const char *key, const char *value)
{
	fprintf(out, "%s=\"", key);
	for (; *value; value++) {
		if (strchr("\\\"\n", *value))
			fputc('\\', out);
		fputc(*value == '\n' ? 'n' : *value, out);
	}
	fputc('"', out);
}

void metrics_add_labelled(FILE *out, const char *name, const struct metric_label *labels,
			  size_t count, double number)
{
	fprintf(out, "smolder_%s", name);
	for (size_t i = 0; i < count; i++) {
		fputc(i ? ',' : '{', out);
		write_label(out, labels[i].key, labels[i].value);
	}
	fprintf(out, "%s %.15g\n", count ? "}" : "", number);
}

void metrics_add(FILE *out, const char *name, const char *key, const char *value, double number)
{
	metrics_add_labelled(out, name, &(struct metric_label){key, value}, key != NULL, number);
}

void metrics_write(FILE *out, const char *name, const char *help, double number)
{
	metrics_describe(out, name, help);
	metrics_add(out, name, NULL, NULL, number);
}

void metrics_write_own_cost(FILE *out, const char *part)
{
	CLEANUP(free) char *cpu = xasprintf("%s_cpu_seconds_total", part);
	metrics_write(out, cpu, "The CPU time of this process.",
		      (double)clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) / NS_PER_S);
	CLEANUP(free) char *memory = xasprintf("%s_resident_bytes", part);
	CLEANUP(free) char *pages = file_try_read("/proc/self/statm");
	const char *resident = pages ? strchr(pages, ' ') : NULL;
	if (resident)
		metrics_write(out, memory, "The resident memory of this process.",
			      strtod(resident, NULL) * (double)sysconf(_SC_PAGESIZE));
}
