// The answers to fleet questions as the API gives them (docs/api.md).
#include "base/escape.h"
#include "query/fleet.h"

static void start_row(size_t index, const char *name, FILE *out)
{
	fputs(index ? ",\n{\"name\": " : "\n{\"name\": ", out);
	escape_json(out, name);
}

void fleet_write_top(const struct fleet_answer *answer, size_t limit, FILE *out)
{
	breakdown_write_header(&answer->overview, out);
	fputs(", \"rows\": [", out);
	for (size_t i = 0; i < MIN(answer->costs.count, limit); i++) {
		const struct cost *cost = &answer->costs.items[i];
		start_row(i, cost->name, out);
		fprintf(out, ", \"rate\": %.6g, \"share\": %.6g, \"total_rate\": %.6g}",
			fleet_rate(answer, cost->self, 0),
			(double)cost->self / (double)answer->overview.total,
			fleet_rate(answer, cost->total, 0));
	}
	fputs("]}\n", out);
}

void fleet_write_outliers(const struct fleet_answer *answer, size_t limit, FILE *out)
{
	breakdown_write_header(&answer->overview, out);
	fputs(", \"rows\": [", out);
	for (size_t i = 0; i < MIN(answer->outliers.count, limit); i++) {
		const struct outlier *outlier = &answer->outliers.items[i];
		start_row(i, outlier->name, out);
		fputs(", \"service\": ", out);
		escape_json(out, outlier->service);
		fprintf(out,
			", \"peers\": %zu, \"distance\": %.6g, \"rate\": %.6g, \"peer_rate\": "
			"%.6g, \"method\": ",
			outlier->peers, outlier->distance, fleet_rate(answer, outlier->weight, 0),
			fleet_rate(answer, outlier->peer_weight, 0));
		escape_json(out, outlier->method);
		fprintf(out, ", \"share\": %.6g, \"peer_share\": %.6g}", outlier->share,
			outlier->peer_share);
	}
	fputs("]}\n", out);
}

static void write_side(const struct fleet_answer *answer, const char *role, const struct side *side,
		       FILE *out)
{
	fprintf(out, ",\n\"%s\": {\"name\": ", role);
	escape_json(out, side->name);
	fprintf(out, ", \"rate\": %.6g, \"seconds\": %.3f, \"hosts\": %zu}",
		fleet_rate(answer, side->weight, side->seconds), side->seconds, side->hosts);
}

void fleet_write_sides(const struct fleet_answer *answer, FILE *out)
{
	breakdown_write_header(&answer->overview, out);
	write_side(answer, "before", &answer->before, out);
	write_side(answer, "after", &answer->after, out);
	fputs("}\n", out);
}
