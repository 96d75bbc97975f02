// Tests the way from the bytes of a read to the name of its endpoint.
#include "base/intern.h"
#include "base/text.h"
#include "capture/requests/paths.h"
#include "support/check.h"
#include "support/payload.h"

// Returns NULL if the bytes are not a request line.
static const char *name_in(struct paths *paths, const char *bytes, struct request_line *line)
{
	struct conversation conversation = {.protocol = PROTOCOL_HTTP1};
	if (!conversation_read(&conversation, (struct payload){strlen(bytes), bytes}, line))
		return NULL;
	struct path_name name;
	paths_name(paths, 1, line, &name);
	return format("%s", name.text);
}

static const char *name_of_path(struct paths *paths, const char *path)
{
	return name_in(paths, format("GET %s HTTP/1.1\r\n\r\n", path), &(struct request_line){0});
}

Test(endpoint, ids_are_replaced_and_words_stay)
{
	static const char *const cases[][2] = {
		{"/", "/"},
		{"/orders/17/items/", "/orders/{id}/items/"},
		{"/api/v2/oauth2/i18n/2fa", "/api/v2/oauth2/i18n/2fa"},
		{"/u/123e4567-e89b-12d3-a456-426614174000", "/u/{id}"},
		{"/commit/fb0aabe/face", "/commit/{id}/face"},
		{"/mail/ann@example.org/ann%20lee", "/mail/{id}/{id}"},
		{"/day/2026-12-29/7.json/ORD-20417", "/day/{id}/{id}/{id}"},
		{"/static/app.js?v=3", "/static/app.js"},
		{"/cart;jsessionid=AB/x", "/cart"},
		{"/caf\xc3\xa9", "/{id}"},
	};
	CLEANUP(paths_clear) struct paths paths = {0};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		cr_expect_str_eq(name_of_path(&paths, cases[i][0]), format("GET %s", cases[i][1]));
	cr_expect_str_eq(name_of_path(&paths, "http://ann:password@host/x"), "GET");
}

Test(endpoint, other_text_is_no_request_line)
{
	static const char *const others[] = {
		"GET /key\r\n",		"get /key HTTP/1.1\r\n", "SET /key value more\r\n",
		"GET key HTTP/1.1\r\n", "{\"GET\": 1}",		 "GET",
		"A / HTTP/1.1\r\n",
	};
	CLEANUP(paths_clear) struct paths paths = {0};
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		cr_expect_null(name_in(&paths, others[i], &(struct request_line){0}), "%s",
			       others[i]);
}

static const char *random_word(uint64_t *seed)
{
	char word[12] = "";
	for (size_t i = 1 + random_below(seed, sizeof(word) - 1); i--;)
		word[i] = (char)('g' + random_below(seed, 20));
	return format("%s", word);
}

// The path is made from its name. The read can end anywhere, and so can the part that BPF copies.
Test(endpoint, a_random_request_gives_its_path_and_nothing_after_it)
{
	static const char *const methods[] = {"GET", "POST", "DELETE", "PROPFIND"};
	static const char *const rests[] = {"", "?Z=Z/Z", ";Z", "#Z"};
	for (uint64_t round = 0; round < 3000; round++) {
		uint64_t seed = round;
		const char *start =
			format("%s ", methods[random_below(&seed, ARRAY_SIZE(methods))]);
		const char *twin = start, *expected = start;
		size_t shortest = strlen(start) + 1;
		for (size_t i = 1 + random_below(&seed, 20); i--;) {
			const char *word = random_below(&seed, 3) ? random_word(&seed) : NULL;
			start = format("%s/%s", start,
				       word ?: format("%lu", random_below(&seed, 1 << 30)));
			twin = format("%s/%s", twin, word ?: "7");
			expected = format("%s/%s", expected, word ?: PATH_ID);
		}
		char *bytes = format("%s%s HTTP/1.1\r\nZ: Z\r\n\r\nZ", start,
				     rests[random_below(&seed, ARRAY_SIZE(rests))]);
		if (!random_below(&seed, 4))
			bytes[shortest + random_below(&seed, strlen(bytes) - shortest)] = '\0';

		CLEANUP(paths_clear) struct paths paths = {0};
		struct request_line line, twins;
		const char *name = name_in(&paths, bytes, &line);
		cr_assert_not_null(name, "seed %lu: %s", round, bytes);
		cr_assert(line.length <= strlen(start) && !memcmp(line.text, start, line.length));
		if (MIN(strlen(bytes), MAX_REQUEST_LINE) > strlen(start)) {
			cr_assert_str_eq(name, expected, "seed %lu", round);
			name_in(&paths, format("%s HTTP/1.1", twin), &twins);
			cr_assert_eq(line.hash, twins.hash, "seed %lu", round);
		} else {
			cr_assert(text_matches(name, "*/" PATH_REST), "seed %lu: %s", round, name);
			cr_assert_eq(strncmp(name, expected, strlen(name) - strlen(PATH_REST)), 0);
		}
	}
}

Test(endpoint, names_that_look_like_words_are_capped_too)
{
	CLEANUP(paths_clear) struct paths paths = {0};
	CLEANUP(intern_clear) struct intern names = {0};
	uint64_t seed = 1;
	const char *early = name_of_path(&paths, "/users/ann/cart");
	for (int i = 0; i < 1000; i++)
		intern_string(&names,
			      name_of_path(&paths, format("/users/%s/cart", random_word(&seed))));
	cr_expect_leq(intern_count(&names), MAX_PATH_BRANCHES + 1);
	cr_expect_str_eq(name_of_path(&paths, "/users/someone/cart"), "GET /users/{id}/cart");
	cr_expect_str_eq(name_of_path(&paths, "/catalog"), "GET /catalog");

	for (int i = 0; i < 20000; i++)
		intern_string(&names, name_of_path(&paths, format("/%s/%s", random_word(&seed),
								  random_word(&seed))));
	cr_expect_leq(intern_count(&names), MAX_PATHS_PER_PROCESS + 1);
	cr_expect_str_eq(name_of_path(&paths, "/catalog/new"), ENDPOINT_OTHER);
	cr_expect_str_eq(name_of_path(&paths, "/users/ann/cart"), early);
}
