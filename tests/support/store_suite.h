// Tests the contract of store/store.h. Every back end that writes must pass these tests.
#pragma once

#include "support/windows.h"

// Each takes the location of a store that does not exist yet.
#define STORE_TESTS(ROW, ...) \
	ROW(a_new_store_is_empty, __VA_ARGS__) \
	ROW(a_window_comes_back_whole, __VA_ARGS__) \
	ROW(random_queries_give_the_true_sums, __VA_ARGS__) \
	ROW(random_queries_give_the_true_details_before_and_after_a_roll_up, __VA_ARGS__) \
	ROW(a_window_belongs_to_the_range_that_holds_its_start, __VA_ARGS__) \
	ROW(a_repeated_window_counts_once, __VA_ARGS__) \
	ROW(adjacent_ranges_add_up_before_and_after_a_roll_up, __VA_ARGS__) \
	ROW(windows_past_the_retention_go, __VA_ARGS__) \
	ROW(a_query_keeps_to_its_limits, __VA_ARGS__) \
	ROW(readers_see_whole_windows_while_it_is_written, __VA_ARGS__)

#define STORE_TEST_DECLARE(name, ...) void store_test_##name(const char *location);
STORE_TESTS(STORE_TEST_DECLARE)

// Defines them all. `location` is an expression, evaluated in each test.
#define STORE_SUITE(suite, location) STORE_TESTS(STORE_TEST_DEFINE, suite, location)
#define STORE_TEST_DEFINE(name, suite, location) \
	Test(suite, name) \
	{ \
		store_test_##name(location); \
	}
