// Provides what every test needs: assertions on errors, skipping, scratch files and seeded
// randomness.
#pragma once

#include "base/error.h"

#include <criterion/criterion.h>
#include <criterion/parameterized.h>
#include <stdint.h>
#include <string.h>

#define assert_ok(call) \
	({ \
		struct error *failure_ = (call); \
		cr_assert_null(failure_, "%s: %s", #call, failure_ ? failure_->message : ""); \
	})

// The call must fail, with `part` in its message or hint.
#define expect_error(call, part) expect_error_at(call, part, __FILE__, __LINE__)
void expect_error_at(struct error *err, const char *part, const char *file, int line);

#define expect_contains(text, part) expect_presence(text, part, true)
#define expect_lacks(text, part) expect_presence(text, part, false)
#define expect_presence(text, part, present) \
	({ \
		const char *text_ = (text), *part_ = (part); \
		cr_expect_eq(strstr(text_, part_) != NULL, present, "%s'%s' in:\n%.4000s", \
			     (present) ? "no " : "", part_, text_); \
	})

// Skips the test and says why. In CI it fails instead.
void skip_test(const char *reason);
void require_root(void);
// Whether this is `make accept`, in which tests take their long form.
bool accepting(void);

// Defines a test that only `make accept` runs. In any other run it has no parameters to run with,
// so it counts neither as passed nor as skipped.
#define ACCEPT_TEST(suite, name) \
	ParameterizedTestParameters(suite, name) \
	{ \
		static int once; \
		return cr_make_param_array(int, &once, accepting()); \
	} \
	ParameterizedTest(UNUSED int *once, suite, name)

// Each test is a process, so the results of these functions are never freed. The folder is removed
// when the test ends.
PRINTF_LIKE(1, 2) char *format(const char *format, ...);
const char *temp_dir(void);
const char *temp_path(const char *name);
const char *temp_file(const char *contents);
char *read_text(const char *path);

uint64_t random_next(uint64_t *seed);
uint64_t random_below(uint64_t *seed, uint64_t bound);
