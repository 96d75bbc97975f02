#include "http/url.h"

#include "support/check.h"

static const char *shown(const struct url *url)
{
	CLEANUP(free) char *text = url_format(url);
	return format("%s", text);
}

Test(url, takes_the_login_out_of_what_is_shown)
{
	CLEANUP(url_clear) struct url url = {0};
	assert_ok(url_parse("otlp+https://me:p%40ss@word@[::1]:4318/base/", &url));
	cr_expect_str_eq(url.user, "me");
	cr_expect_str_eq(url.password, "p@ss@word");
	cr_expect_str_eq(shown(&url), "otlp+https://[::1]:4318/base");
	cr_expect(url_is_loopback(&url));
}

Test(url, a_malformed_one_is_not_repeated)
{
	const char *const texts[] = {"secret",
				     "http://",
				     "http://me:secret/x@host",
				     "http://me:1/secret@host",
				     "http://host:0",
				     "http://host:65536",
				     "http://host/?token=secret",
				     "http://a b"};
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		struct url url;
		CLEANUP(error_destroy) struct error *err = url_parse(texts[i], &url);
		cr_assert(err && err->usage, "%s", texts[i]);
		expect_lacks(err->message, "secret");
	}
}

Test(url, what_parses_is_shown_in_a_form_that_parses_alike)
{
	const char *const pieces[] = {"a",   "1", ":", "@", "/", "%",
				      "%41", "[", "]", ".", "?", "\xff"};
	uint64_t seed = 1;
	int parsed = 0;
	for (int i = 0; i < 5000; i++) {
		const char *text = "http://";
		for (size_t left = random_below(&seed, 7); left; left--)
			text = format("%s%s", text,
				      pieces[random_below(&seed, ARRAY_SIZE(pieces))]);
		CLEANUP(url_clear) struct url url = {0}, again = {0};
		if (error_discard(url_parse(text, &url)))
			continue;
		parsed++;
		assert_ok(url_parse(shown(&url), &again));
		cr_assert(!again.user && !strcmp(shown(&again), shown(&url)), "%s", text);
	}
	cr_expect_gt(parsed, 300);
}

Test(url, parameters_are_encoded)
{
	CLEANUP(free)
	char *target =
		url_add_parameter(url_add_parameter(strdup("/x"), "a", "b=c&d \xc3\xa9"), "e", "");
	cr_expect_str_eq(target, "/x?a=b%3Dc%26d%20%C3%A9&e=");
}
