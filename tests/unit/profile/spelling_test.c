#include "profile/model/spelling.h"

#include "support/check.h"

static void expect_spelled(char *spelled, const char *expected)
{
	cr_expect_str_eq(spelled, expected);
	free(spelled);
}

Test(spelling, generated_classes_lose_their_per_run_parts)
{
	const char *const cases[][2] = {
		{"java.lang.Thread", "java/lang/Thread.run"},
		{"a.Cart$$Lambda$7/0x00007f12", "a/Cart$$Lambda.run"},
		{"Cart$$Lambda$12/1831932724", "Cart$$Lambda.run"},
		{"Cart$$Lambda+0x000000080000", "Cart$$Lambda.run"},
		{"java/lang/invoke/LambdaForm$MH.0x0000000801",
		 "java/lang/invoke/LambdaForm$MH.run"},
		{"jdk.proxy2.$Proxy41", "jdk/proxy/$Proxy.run"},
		{"sun.reflect.GeneratedMethodAccessor12",
		 "sun/reflect/GeneratedMethodAccessor.run"},
		{"a.Cart$$EnhancerBySpringCGLIB$$5f3a", "a/Cart$$EnhancerBySpringCGLIB.run"},
		{"a.Cart$1", "a/Cart$1.run"},
		{"org.h2.Sha256", "org/h2/Sha256.run"},
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		expect_spelled(spelling_method(cases[i][0], "run"), cases[i][1]);
}

Test(spelling, classes_read_as_in_source)
{
	expect_spelled(spelling_class("java/lang/String"), "java.lang.String");
	expect_spelled(spelling_class("[B"), "byte[]");
	expect_spelled(spelling_class("[[Ljava/lang/Object;"), "java.lang.Object[][]");
	expect_spelled(spelling_class("B"), "B");
	expect_spelled(spelling_class(""), "");
}

Test(spelling, pools_lose_numbers_hex_ids_and_uuids)
{
	const char *const cases[][2] = {
		{"pool-3-thread-12", "pool-N-thread-N"},
		{"http-nio-127.0.0.1-8080-exec-1", "http-nio-N-N-exec-N"},
		{"qtp1730704097-16", "qtpN-N"},
		{"Session-HouseKeeper-5f3a9c1e", "Session-HouseKeeper-N"},
		{"job 123e4567-e89b-12d3-a456-426614174000", "job N"},
		{"C2 CompilerThread0", "C2 CompilerThreadN"},
		{"log4j-feed-added", "log4j-feed-added"},
		{"", ""},
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		expect_spelled(spelling_pool(cases[i][0]), cases[i][1]);
}

Test(spelling, perf_map_names_become_frames)
{
	const char *const cases[][2] = {
		{"int a.Cart.sum(long[], java.lang.String)",
		 "java a/Cart.sum([JLjava/lang/String;)I;"},
		{"La/Cart;::sum", "java a/Cart.sum;"},
		{"a.Cart::sum(I)V", "java a/Cart.sum(I)V;"},
		{"La/Cart;::sum->La/Tax;::of", "java a/Cart.sum;inlined a/Tax.of;"},
		{"vtable chunks", "stub vtable chunks;"},
		{"JS:*sum app.js:3", "native JS:*sum app.js:3;"},
	};
	CLEANUP(profile_destroy) struct profile *profile = profile_create(RESOLUTION_NONE);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CLEANUP(vec_free) struct u32_vec frames = {0};
		spelling_add_jit_frames(profile, cases[i][0], &frames);
		const char *text = "";
		VEC_FOREACH(id, &frames) {
			struct frame_text frame = profile_frame_text(profile, *id);
			text = format("%s%s %s%s;", text, frame_kind_name(frame.kind), frame.name,
				      frame.signature);
		}
		cr_expect_str_eq(text, cases[i][1]);
	}
}

Test(spelling, any_name_gives_a_frame_and_a_pool_no_longer_than_itself)
{
	const char alphabet[] = "L;:./$[]() ,->0x1aN+";
	uint64_t seed = 1;
	CLEANUP(profile_destroy) struct profile *profile = profile_create(RESOLUTION_NONE);
	for (int round = 0; round < 20000; round++) {
		char name[24] = "";
		for (uint64_t i = random_below(&seed, sizeof(name)); i--;)
			name[i] = alphabet[random_below(&seed, sizeof(alphabet) - 1)];
		CLEANUP(vec_free) struct u32_vec frames = {0};
		spelling_add_jit_frames(profile, name, &frames);
		CLEANUP(free) char *pool = spelling_pool(name);
		CLEANUP(free) char *class_name = spelling_class(name);
		if (!frames.count || strlen(pool) > strlen(name) || strchr(class_name, '/'))
			cr_assert_fail("'%s'", name);
	}
}
