#include "support/receivers.h"

#include "base/clock.h"
#include "base/escape.h"
#include "base/gzip.h"
#include "base/protobuf.h"
#include "base/text.h"

DEFINE_VEC(fields, struct protobuf_field)

static struct fields fields_of(struct reader message, uint32_t id)
{
	struct fields fields = {0};
	PROTOBUF_FOREACH(field, &message)
		if (field.id == id)
			VEC_PUSH(&fields, field);
	cr_assert(!message.failed);
	return fields;
}

static struct protobuf_field field_of(struct reader message, uint32_t id)
{
	CLEANUP(vec_free) struct fields fields = fields_of(message, id);
	return fields.count ? fields.items[0]
			    : (struct protobuf_field){.data = reader_over(NULL, 0)};
}

static struct u64_vec numbers_of(struct reader message, uint32_t id)
{
	struct u64_vec numbers = {0};
	PROTOBUF_FOREACH(field, &message)
		if (field.id == id && !protobuf_append_numbers(&field, SIZE_MAX, &numbers))
			cr_assert_fail("malformed numbers");
	return numbers;
}

static const char *text_of(struct protobuf_field field)
{
	return format("%.*s", (int)reader_left(&field.data), field.data.at);
}

static const char *hex_of(struct protobuf_field field)
{
	const char *hex = "";
	while (reader_left(&field.data))
		hex = format("%s%02lx", hex, reader_le(&field.data, 1));
	return hex;
}

static struct reader unpack(struct reader packed, size_t max_size)
{
	struct byte_vec plain = {0};
	assert_ok(gzip_decompress(packed.at, reader_left(&packed), max_size, &plain));
	return reader_over(plain.items, plain.count);
}

#define REFUSE_IF(condition) \
	if (condition) \
	return #condition

static bool is_utf8(const char *text)
{
	for (size_t left = strlen(text), length; left; left -= length, text += length)
		if (!(length = utf8_char_length(text, left)))
			return false;
	return true;
}

static const char *check_label(const char *name, const char *value)
{
	REFUSE_IF(strlen(name) > 1024 || strlen(value) > 2048 || !is_utf8(value));
	REFUSE_IF(name[strspn(name, "abcdefghijklmnopqrstuvwxyz_0123456789")] ||
		  (*name >= '0' && *name <= '9'));
	return NULL;
}

static const char *take_pprof(struct reader pprof, size_t series_labels, struct intake *intake)
{
	// The burst of the rate limit; a profile itself could have 4 MiB.
	REFUSE_IF(reader_left(&pprof) > 2 << 20);
	uint64_t time_ns = field_of(pprof, 9).number, now_ns = clock_unix_ns();
	REFUSE_IF(time_ns + 3600 * NS_PER_S < now_ns || time_ns > now_ns + 600 * NS_PER_S);
	struct fields types = fields_of(pprof, 1), samples = fields_of(pprof, 2),
		      table = fields_of(pprof, 6);
	struct string_vec strings = {0};
	VEC_FOREACH(string, &table) {
		VEC_PUSH(&strings, text_of(*string));
		REFUSE_IF(!is_utf8(strings.items[strings.count - 1]));
	}
	REFUSE_IF(!types.count || !strings.count || samples.count > 16000);
	const char *type = strings.items[field_of(types.items->data, 1).number];
	REFUSE_IF(strchr(type, '-'));
	for (uint32_t id = 4; id <= 5; id++) {
		struct fields locations_or_functions = fields_of(pprof, id);
		VEC_FOREACH(part, &locations_or_functions)
			REFUSE_IF(!field_of(part->data, 1).number);
	}
	VEC_FOREACH(sample, &samples) {
		CLEANUP(vec_free)
		struct u64_vec stack = numbers_of(sample->data, 1),
			       values = numbers_of(sample->data, 2);
		CLEANUP(vec_free) struct fields labels = fields_of(sample->data, 3);
		// Pyroscope would cut a deeper stack without saying so.
		REFUSE_IF(values.count != types.count || stack.count > 1000 ||
			  series_labels + labels.count > 30);
		VEC_FOREACH(label, &labels) {
			const char *name = strings.items[field_of(label->data, 1).number];
			REFUSE_IF(
				check_label(name, strings.items[field_of(label->data, 2).number]));
			REFUSE_IF(text_equals(name, "service_name") || text_equals(name, "tid"));
			// Every label but these two starts a series for each of its values.
			REFUSE_IF(text_equals(name, "request") || text_equals(name, "tenant"));
			if (text_equals(name, "trace_id") || text_equals(name, "span_id"))
				intake->spans =
					format("%s%s=%s %lu\n", intake->spans, name,
					       strings.items[field_of(label->data, 2).number],
					       values.items[0] / INTAKE_PERIOD_NS);
		}
		intake->total += values.items[0];
	}
	intake->series = format("%s%s/%s\n", intake->series, type,
				strings.items[field_of(types.items->data, 2).number]);
	return NULL;
}

const char *take_pyroscope(const struct mock_request *request, struct intake *intake)
{
	REFUSE_IF(!text_equals(request->target, "/push.v1.PusherService/Push"));
	REFUSE_IF(!strstr(request->head, "Content-Type: application/proto\r\n"));
	struct fields series = fields_of(reader_over(request->body.items, request->body.count), 1);
	REFUSE_IF(series.count != 1);
	struct fields labels = fields_of(series.items->data, 1);
	const char *pairs = " ";
	VEC_FOREACH(label, &labels) {
		const char *name = text_of(field_of(label->data, 1)),
			   *value = text_of(field_of(label->data, 2));
		REFUSE_IF(check_label(name, value) || !*value ||
			  strstr(pairs, format(" %s=", name)));
		pairs = format("%s%s=%s ", pairs, name, value);
	}
	REFUSE_IF(!strstr(pairs, " __name__=") || !strstr(pairs, " service_name="));
	intake->series = format("%s%s", intake->series, pairs);
	struct reader sample = field_of(series.items->data, 2).data;
	REFUSE_IF(strlen(text_of(field_of(sample, 2))) != 36);
	return take_pprof(unpack(field_of(sample, 1).data, 64 << 20), labels.count, intake);
}

enum {
	LOCATIONS = 2,
	LINKS = 4,
	STRINGS,
	ATTRIBUTES,
	STACKS,
	TABLE_COUNT
};

static const char *check_attribute(const char *name, const char *value)
{
	// Pyroscope makes a label of each, and takes any UTF-8 as its name.
	REFUSE_IF(strlen(name) > 1024 || strlen(value) > 2048 || !is_utf8(name) || !is_utf8(value));
	// Each value of these would start a series.
	static const char *const many_values[] = {"request", "tenant", "process.pid", "thread.id",
						  NULL};
	REFUSE_IF(text_matches_any(name, many_values));
	// A Collector's k8sattributes processor would not find these under Smolder's names.
	REFUSE_IF(text_equals(name, "container") || text_equals(name, "pod"));
	return NULL;
}

static const char *take_otlp_sample(struct reader sample, const struct fields *tables,
				    bool has_period, size_t series_labels, struct intake *intake)
{
	uint64_t stack = field_of(sample, 1).number;
	CLEANUP(vec_free)
	struct u64_vec values = numbers_of(sample, 4), tags = numbers_of(sample, 2);
	struct reader times = field_of(sample, 5).data;
	size_t time_count = reader_left(&times) / 8;
	REFUSE_IF(values.count && time_count && values.count != time_count);
	if (!values.count && time_count)
		VEC_PUSH(&values, time_count);
	REFUSE_IF(!values.count || (has_period && values.count != 1));
	REFUSE_IF(stack >= tables[STACKS].count || series_labels + tags.count > 30);
	CLEANUP(vec_free)
	struct u64_vec locations = numbers_of(tables[STACKS].items[stack].data, 1);
	REFUSE_IF(locations.count > 1000);
	VEC_FOREACH(location, &locations)
		REFUSE_IF(*location >= tables[LOCATIONS].count);
	VEC_FOREACH(tag, &tags) {
		REFUSE_IF(*tag >= tables[ATTRIBUTES].count);
		struct reader attribute = tables[ATTRIBUTES].items[*tag].data;
		REFUSE_IF(check_attribute(
			text_of(tables[STRINGS].items[field_of(attribute, 1).number]),
			text_of(field_of(field_of(attribute, 2).data, 1))));
	}
	uint64_t link = field_of(sample, 3).number, sum = 0;
	REFUSE_IF(link >= tables[LINKS].count);
	VEC_FOREACH(value, &values)
		sum += *value;
	if (link)
		intake->spans = format("%strace_id=%s %lu\nspan_id=%s %lu\n", intake->spans,
				       hex_of(field_of(tables[LINKS].items[link].data, 1)), sum,
				       hex_of(field_of(tables[LINKS].items[link].data, 2)), sum);
	intake->total += sum;
	return NULL;
}

const char *take_otlp_message(struct reader body, struct intake *intake)
{
	struct fields tables[TABLE_COUNT];
	for (uint32_t id = 1; id < TABLE_COUNT; id++) {
		tables[id] = fields_of(field_of(body, 2).data, id);
		REFUSE_IF(!tables[id].count ||
			  (id != LINKS && reader_left(&tables[id].items->data)));
	}
	struct reader resource = field_of(body, 1).data;
	struct fields attributes = fields_of(field_of(resource, 1).data, 1);
	VEC_FOREACH(attribute, &attributes) {
		const char *name = text_of(field_of(attribute->data, 1)),
			   *value = text_of(field_of(field_of(attribute->data, 2).data, 1));
		REFUSE_IF(check_attribute(name, value));
		intake->series = format("%s%s=%s ", intake->series, name, value);
	}
	intake->series = format("%s\n", intake->series);
	struct fields profiles = fields_of(field_of(resource, 2).data, 2);
	VEC_FOREACH(profile, &profiles) {
		struct reader id = field_of(profile->data, 7).data;
		struct fields samples = fields_of(profile->data, 2);
		REFUSE_IF((reader_left(&id) && reader_left(&id) != 16) || samples.count > 16000);
		REFUSE_IF(!field_of(profile->data, 3).number);
		VEC_FOREACH(sample, &samples) {
			// Pyroscope adds __name__, __delta__, __otel__ and service_name.
			const char *refusal = take_otlp_sample(sample->data, tables,
							       field_of(profile->data, 6).number,
							       attributes.count + 4, intake);
			if (refusal)
				return refusal;
		}
	}
	return NULL;
}

const char *take_otlp(const struct mock_request *request, struct intake *intake)
{
	REFUSE_IF(!text_equals(request->target, "/v1development/profiles"));
	REFUSE_IF(!strstr(request->head, "Content-Type: application/x-protobuf\r\n"));
	REFUSE_IF(!strstr(request->head, "Content-Encoding: gzip\r\n"));
	struct reader body =
		unpack(reader_over(request->body.items, request->body.count), 64 << 20);
	REFUSE_IF(reader_left(&body) > 2 << 20);
	return take_otlp_message(body, intake);
}
