// Lists the field numbers of pprof's messages, and of Smolder's additions to them. The pprof reader
// and writer share these constants.
#pragma once

// This number is far from pprof's own field numbers, and is the last whose tag takes two bytes.
// Other readers skip the field.
#define ADDITION_FIELD 2047

// The name of the sample type that counts samples.
#define TYPE_NAME_SAMPLES "samples"

// The numeric label for a sample's time.
#define TIME_LABEL "unix_time"

enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_DROP_FRAMES = 7,
	PROFILE_TIME_NS = 9,
	PROFILE_DURATION_NS = 10,
	PROFILE_PERIOD_TYPE = 11,
	PROFILE_PERIOD = 12,
	PROFILE_COMMENT = 13,
	PROFILE_DEFAULT_TYPE = 14,
	PROFILE_ROW = ADDITION_FIELD - 1, // see format/pprof/rows.h
	PROFILE_HEADER = ADDITION_FIELD,

	TYPE_NAME = 1,
	TYPE_UNIT = 2,

	SAMPLE_LOCATION = 1,
	SAMPLE_VALUE = 2,
	SAMPLE_LABEL = 3,
	ROW_SECOND_LABEL = 4, // a row has the fields of a sample, and this one

	TAG_KEY = 1,
	TAG_TEXT = 2,
	TAG_NUMBER = 3,
	TAG_UNIT = 4,

	MAPPING_ID = 1,
	MAPPING_FILE = 5,
	MAPPING_HAS_FUNCTIONS = 7,

	LOCATION_ID = 1,
	LOCATION_MAPPING = 2,
	LOCATION_LINE = 4,
	LOCATION_KIND = ADDITION_FIELD,

	LINE_FUNCTION = 1,
	LINE_NUMBER = 2,

	FUNCTION_ID = 1,
	FUNCTION_NAME = 2,
	FUNCTION_SYSTEM_NAME = 3,
	FUNCTION_FILE = 4,
};

// The added header. Its strings are indexes into the string table, like all others.
enum {
	HEADER_VERSION = 1,
	HEADER_SAMPLE_COUNT = 2,
	HEADER_EVENT = 3,
	HEADER_LOSS = 4,
	HEADER_PROPERTY = 5,
	HEADER_WARNING = 6,
	HEADER_END_NS = 7,
	HEADER_CONTEXT_KEY = 8,

	EVENT_NAME = 1,
	EVENT_PERIOD = 2,
	EVENT_WEIGHTED = 3,

	// A loss, a property or a warning.
	PAIR_KEY = 1,
	PAIR_VALUE = 2,
};
