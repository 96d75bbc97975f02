// Checks requests as other projects' receivers do: Pyroscope 2.2 by default (pkg/validation and
// pkg/ingester/otlp), and OTLP 1.11 (docs/specification.md and profiles.proto). It also refuses
// what Pyroscope would silently cut or multiply. Messages are read without Smolder's readers.
#pragma once

#include "base/reader.h"
#include "support/mock.h"

// `spans` gives a pprof's values in this unit.
#define INTAKE_PERIOD_NS 1000

// What a mock has taken.
struct intake {
	uint64_t total;
	size_t requests;
	const char *series; // a line for each request
	const char *spans;  // a line for each sample that has one
};

// Each returns the rule that the request broke, or NULL.
const char *take_pyroscope(const struct mock_request *request, struct intake *intake);
const char *take_otlp(const struct mock_request *request, struct intake *intake);
const char *take_otlp_message(struct reader body, struct intake *intake);
