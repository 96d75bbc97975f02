// Parses and formats durations, sizes and counts as people write them. Options, reports and
// messages use it, on any thread.
#pragma once

#include "base/error.h"

#include <stdint.h>

// Parses a duration such as "10ms", "1.5s" or "14d". A bare number is in units of `bare_ns`, or is
// an error if that is 0. All three parsers return usage errors.
MUST_CHECK struct error *duration_parse(const char *text, uint64_t bare_ns, uint64_t *ret_ns);
// Parses a size such as "4096", "512k", "1G" or "2MiB". The units are powers of 1,024.
MUST_CHECK struct error *size_parse(const char *text, uint64_t *ret_bytes);
// Parses a whole decimal number from `min` to `max`.
MUST_CHECK struct error *count_parse(const char *text, uint64_t min, uint64_t max, uint64_t *ret);

// This is returned by value, for use in an argument list: printf("%s", duration_format(ns).text).
struct quantity_text {
	char text[32];
};

struct quantity_text duration_format(uint64_t ns); // "1.25 s"
struct quantity_text size_format(uint64_t bytes);  // "512 KiB"
struct quantity_text count_format(uint64_t count); // "20,000"
