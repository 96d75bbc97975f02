#include "service/metrics.h"

#include "base/text.h"

void metrics_describe(FILE *out, const char *name, const char *help)
{
	fprintf(out, "# HELP smolder_%s %s\n# TYPE smolder_%s %s\n", name, help, name,
		text_ends_with(name, "_total") ? "counter" : "gauge");
}

static void write_label(FILE *out, const char *key, const char *value)
{
	fprintf(out, "{%s=\"", key);
	for (; *value; value++) {
		if (strchr("\\\"\n", *value))
			fputc('\\', out);
		fputc(*value == '\n' ? 'n' : *value, out);
	}
	fputs("\"}", out);
}

void metrics_add(FILE *out, const char *name, const char *key, const char *value, double number)
{
	fprintf(out, "smolder_%s", name);
	if (key)
		write_label(out, key, value);
	fprintf(out, " %.15g\n", number);
}

void metrics_write(FILE *out, const char *name, const char *help, double number)
{
	metrics_describe(out, name, help);
	metrics_add(out, name, NULL, NULL, number);
}
