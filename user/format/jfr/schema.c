#include "format/jfr/schema.h"

#include "base/attributes.h"
#include "base/intern.h"

#include <stdio.h>

// clang-format off
#define START_TIME {"startTime", TYPE_LONG, SHAPE_TIMESTAMP}
#define DURATION {"duration", TYPE_LONG, SHAPE_TIMESPAN}
#define THREAD_AND_STACK(thread) \
	{thread, TYPE_THREAD, SHAPE_CONSTANT}, {"stackTrace", TYPE_STACK, SHAPE_CONSTANT}

static const struct schema_type types[] = {
	{TYPE_BOOLEAN, "boolean"},
	{TYPE_INT, "int"},
	{TYPE_LONG, "long"},
	{TYPE_STRING, "java.lang.String"},
	{TYPE_CLASS, "java.lang.Class", .fields = {
		{"classLoader", TYPE_CLASS_LOADER, SHAPE_CONSTANT}, {"name", TYPE_SYMBOL, SHAPE_CONSTANT},
		{"package", TYPE_PACKAGE, SHAPE_CONSTANT}, {"modifiers", TYPE_INT}}},
	{TYPE_CLASS_LOADER, "jdk.types.ClassLoader", .fields = {
		{"type", TYPE_CLASS, SHAPE_CONSTANT}, {"name", TYPE_SYMBOL, SHAPE_CONSTANT}}},
	{TYPE_PACKAGE, "jdk.types.Package", .fields = {{"name", TYPE_SYMBOL, SHAPE_CONSTANT}}},
	{TYPE_THREAD, "java.lang.Thread", .fields = {
		{"osName", TYPE_STRING}, {"osThreadId", TYPE_LONG},
		{"javaName", TYPE_STRING}, {"javaThreadId", TYPE_LONG}}},
	{TYPE_THREAD_STATE, "jdk.types.ThreadState", FAMILY_WRAPPER, .fields = {{"name", TYPE_STRING}}},
	{TYPE_STACK, "jdk.types.StackTrace", .fields = {
		{"truncated", TYPE_BOOLEAN}, {"frames", TYPE_FRAME, SHAPE_ARRAY}}},
	{TYPE_FRAME, "jdk.types.StackFrame", .fields = {
		{"method", TYPE_METHOD, SHAPE_CONSTANT}, {"lineNumber", TYPE_INT},
		{"bytecodeIndex", TYPE_INT}, {"type", TYPE_FRAME_KIND, SHAPE_CONSTANT}}},
	{TYPE_FRAME_KIND, "jdk.types.FrameType", FAMILY_WRAPPER, .fields = {
		{"description", TYPE_STRING}}},
	{TYPE_METHOD, "jdk.types.Method", .fields = {
		{"type", TYPE_CLASS, SHAPE_CONSTANT}, {"name", TYPE_SYMBOL, SHAPE_CONSTANT},
		{"descriptor", TYPE_SYMBOL, SHAPE_CONSTANT}, {"modifiers", TYPE_INT},
		{"hidden", TYPE_BOOLEAN}}},
	{TYPE_SYMBOL, "jdk.types.Symbol", FAMILY_WRAPPER, .fields = {{"string", TYPE_STRING}}},

	{TYPE_LABEL, "jdk.jfr.Label", FAMILY_ANNOTATION, .fields = {{"value", TYPE_STRING}}},
	{TYPE_TIMESTAMP, "jdk.jfr.Timestamp", FAMILY_ANNOTATION, .fields = {{"value", TYPE_STRING}}},
	{TYPE_TIMESPAN, "jdk.jfr.Timespan", FAMILY_ANNOTATION, .fields = {{"value", TYPE_STRING}}},
	{TYPE_DATA_AMOUNT, "jdk.jfr.DataAmount", FAMILY_ANNOTATION, .fields = {{"value", TYPE_STRING}}},

	{TYPE_EXECUTION, "jdk.ExecutionSample", FAMILY_EVENT, "Method Profiling Sample", {
		START_TIME, THREAD_AND_STACK("sampledThread"), {"state", TYPE_THREAD_STATE, SHAPE_CONSTANT}}},
	{TYPE_WALL, "profiler.WallClockSample", FAMILY_EVENT, "Wall Clock Sample", {
		START_TIME, THREAD_AND_STACK("sampledThread"), {"state", TYPE_THREAD_STATE, SHAPE_CONSTANT},
		{"samples", TYPE_INT}, {"timeSpan", TYPE_LONG, SHAPE_TIMESPAN}}},
	{TYPE_ALLOCATION, "jdk.ObjectAllocationSample", FAMILY_EVENT, "Object Allocation Sample", {
		START_TIME, THREAD_AND_STACK("eventThread"), {"objectClass", TYPE_CLASS, SHAPE_CONSTANT},
		{"weight", TYPE_LONG, SHAPE_BYTES}}},
	{TYPE_MONITOR, "jdk.JavaMonitorEnter", FAMILY_EVENT, "Java Monitor Blocked", {
		START_TIME, DURATION, THREAD_AND_STACK("eventThread"),
		{"monitorClass", TYPE_CLASS, SHAPE_CONSTANT}, {"previousOwner", TYPE_THREAD, SHAPE_CONSTANT},
		{"address", TYPE_LONG}}},
	{TYPE_PARK, "jdk.ThreadPark", FAMILY_EVENT, "Java Thread Park", {
		START_TIME, DURATION, THREAD_AND_STACK("eventThread"),
		{"parkedClass", TYPE_CLASS, SHAPE_CONSTANT}, {"timeout", TYPE_LONG, SHAPE_TIMESPAN},
		{"until", TYPE_LONG}, {"address", TYPE_LONG}}},
	{TYPE_OWN, "smolder.Sample", FAMILY_EVENT, "Smolder Sample", {
		START_TIME, THREAD_AND_STACK("eventThread"), {"name", TYPE_STRING},
		{"samples", TYPE_LONG}, {"weight", TYPE_LONG}, {"unit", TYPE_STRING},
		{"weighted", TYPE_BOOLEAN}}},
	{TYPE_SETTING, "jdk.ActiveSetting", FAMILY_EVENT, "Recording Setting", {
		START_TIME, {"id", TYPE_LONG}, {"name", TYPE_STRING}, {"value", TYPE_STRING}}},
	{TYPE_REQUEST, "smolder.Request", FAMILY_EVENT, "Request", {
		START_TIME, DURATION, {"eventThread", TYPE_THREAD, SHAPE_CONSTANT},
		{"endpoint", TYPE_STRING}, {"request", TYPE_STRING}, {"traceId", TYPE_STRING}}},
	{TYPE_PAUSE, "smolder.Pause", FAMILY_EVENT, "Pause", {
		START_TIME, DURATION, {"timeToReach", TYPE_LONG, SHAPE_TIMESPAN}, {"cause", TYPE_STRING},
		{"gcCause", TYPE_STRING}}},
	{TYPE_WHOLE_PROFILE, JFR_WHOLE_PROFILE_TYPE, FAMILY_EVENT, "Smolder Profile", {START_TIME}},
};
// clang-format on

struct tree {
	struct intern strings;
	struct byte_vec elements;
};

static void put_text(struct tree *tree, const char *text)
{
	jfr_put_number(&tree->elements, intern_add(&tree->strings, text, strlen(text)));
}

struct attribute {
	const char *key, *value; // left out if the value is NULL
};

// The children follow. `attributes` ends at one without a key.
static void put_element(struct tree *tree, const char *name, const struct attribute *attributes,
			size_t child_count)
{
	put_text(tree, name);
	size_t count = 0;
	for (const struct attribute *attribute = attributes; attribute->key; attribute++)
		count += attribute->value != NULL;
	jfr_put_number(&tree->elements, count);
	for (const struct attribute *attribute = attributes; attribute->key; attribute++) {
		if (attribute->value) {
			put_text(tree, attribute->key);
			put_text(tree, attribute->value);
		}
	}
	jfr_put_number(&tree->elements, child_count);
}

struct id_text {
	char text[12];
};

static struct id_text id_format(uint32_t id)
{
	struct id_text result;
	snprintf(result.text, sizeof(result.text), "%d", id);
	return result;
}

static void put_annotation(struct tree *tree, enum jfr_type_id type, const char *value)
{
	struct id_text id = id_format(type);
	put_element(tree, "annotation",
		    (struct attribute[]){{"class", id.text}, {"value", value}, {0}}, 0);
}

static void put_field(struct tree *tree, const struct schema_field *field)
{
	struct id_text id = id_format(field->type);
	struct attribute attributes[] = {
		{"name", field->name},
		{"class", id.text},
		{"constantPool", field->shape == SHAPE_CONSTANT ? "true" : NULL},
		{"dimension", field->shape == SHAPE_ARRAY ? "1" : NULL},
		{0},
	};
	put_element(tree, "field", attributes, field->shape >= SHAPE_TIMESTAMP);
	if (field->shape == SHAPE_BYTES)
		put_annotation(tree, TYPE_DATA_AMOUNT, "BYTES");
	else if (field->shape >= SHAPE_TIMESTAMP)
		put_annotation(tree,
			       field->shape == SHAPE_TIMESTAMP ? TYPE_TIMESTAMP : TYPE_TIMESPAN,
			       "TICKS");
}

static void put_type(struct tree *tree, const struct schema_type *type)
{
	static const char *const super_types[] = {
		[FAMILY_ANNOTATION] = "java.lang.annotation.Annotation",
		[FAMILY_EVENT] = "jdk.jfr.Event",
	};
	size_t field_count = 0;
	while (type->fields[field_count].name)
		field_count++;
	struct id_text id = id_format(type->id);
	struct attribute attributes[] = {
		{"name", type->name},
		{"id", id.text},
		{"superType", super_types[type->family]},
		{"simpleType", type->family == FAMILY_WRAPPER ? "true" : NULL},
		{0},
	};
	put_element(tree, "class", attributes, field_count + (type->label != NULL));
	if (type->label)
		put_annotation(tree, TYPE_LABEL, type->label);
	for (size_t i = 0; i < field_count; i++)
		put_field(tree, &type->fields[i]);
}

void jfr_schema_put_types(struct byte_vec *out, const struct schema_type *list, size_t count)
{
	struct tree tree = {0};
	const struct attribute none[] = {{0}};
	put_element(&tree, "root", none, 2);
	put_element(&tree, "metadata", none, count);
	for (size_t i = 0; i < count; i++)
		put_type(&tree, &list[i]);
	put_element(&tree, "region",
		    (struct attribute[]){{"locale", "en_US"}, {"gmtOffset", "0"}, {0}}, 0);

	jfr_put_number(out, intern_count(&tree.strings));
	for (size_t i = 0; i < intern_count(&tree.strings); i++)
		jfr_put_string(out, intern_data(&tree.strings, i));
	VEC_APPEND(out, tree.elements.items, tree.elements.count);
	intern_clear(&tree.strings);
	VEC_FREE(&tree.elements);
}

void jfr_schema_put(struct byte_vec *out)
{
	jfr_schema_put_types(out, types, ARRAY_SIZE(types));
}
