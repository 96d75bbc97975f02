// Describes the types of the recordings that Smolder writes. The types that Smolder shares with the
// JDK and async-profiler have the same fields in the same order, because jfrconv reads fields by
// position. The JFR writer and legacy/upgrade.c call it, on any thread.
#pragma once

#include "format/jfr/encoding.h"

enum jfr_type_id {
	TYPE_BOOLEAN = 4,
	TYPE_INT,
	TYPE_LONG,
	TYPE_STRING,
	TYPE_CLASS,
	TYPE_CLASS_LOADER,
	TYPE_PACKAGE,
	TYPE_THREAD,
	TYPE_THREAD_STATE,
	TYPE_STACK,
	TYPE_FRAME,
	TYPE_FRAME_KIND,
	TYPE_METHOD,
	TYPE_SYMBOL,

	TYPE_LABEL = 50,
	TYPE_TIMESTAMP,
	TYPE_TIMESPAN,
	TYPE_DATA_AMOUNT,

	TYPE_EXECUTION = 100,
	TYPE_WALL,
	TYPE_ALLOCATION,
	TYPE_MONITOR,
	TYPE_PARK,
	TYPE_OWN,
	TYPE_SETTING,
	TYPE_REQUEST,
	TYPE_PAUSE,
	TYPE_WHOLE_PROFILE,
};

// The constants of TYPE_THREAD_STATE.
enum {
	JFR_STATE_DEFAULT,
	JFR_STATE_RUNNABLE,
	JFR_STATE_SLEEPING
};

enum schema_shape {
	SHAPE_PLAIN,
	SHAPE_CONSTANT,
	SHAPE_ARRAY,
	SHAPE_TIMESTAMP,
	SHAPE_TIMESPAN,
	SHAPE_BYTES
};

enum schema_family {
	FAMILY_VALUE,
	FAMILY_WRAPPER, // of one field
	FAMILY_ANNOTATION,
	FAMILY_EVENT
};

struct schema_field {
	const char *name;
	enum jfr_type_id type;
	enum schema_shape shape;
};

#define SCHEMA_MAX_FIELDS 10

struct schema_type {
	uint32_t id;
	const char *name;
	enum schema_family family;
	const char *label;
	struct schema_field fields[SCHEMA_MAX_FIELDS]; // up to one without a name
};

// Both append the strings and the elements of a metadata event: for these types, or for Smolder's.
void jfr_schema_put_types(struct byte_vec *out, const struct schema_type *list, size_t count);
void jfr_schema_put(struct byte_vec *out);
