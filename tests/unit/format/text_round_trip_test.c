// Random stacks, printed as each tool prints them, come back as the same stacks and counts.
#include "support/formats.h"

#include <inttypes.h>

enum {
	ROUNDS = 60,
	MAX_DEPTH = 40
};

// These read the same in every format.
static const char *const native_names[] = {
	"main",		"add",	 "dead", "f00d_1", "Heap::grow", "std::map<int, long>::at",
	"operator new", "größe",
};

static const char *const java_names[][2] = {
	{"shop/Cart.total", "shop.Cart.total"},
	{"shop/Cart$Line.<init>", "shop.Cart$Line.<init>"},
	{"java/lang/Thread.run", "java.base@21/java.lang.Thread.run"},
	{"shop/Cart$$Lambda.run", "shop.Cart$$Lambda$12/0x0000000800c01000.run"},
	{"Main.lambda$main$0", "app//Main.lambda$main$0"},
};

struct random_stack {
	size_t names[MAX_DEPTH], depth; // root first
	uint64_t count;
};

struct printer {
	void (*print)(FILE *out, const struct random_stack *stack, uint64_t *seed);
	bool java;
};

static void print_folded(FILE *out, const struct random_stack *stack, uint64_t *seed)
{
	for (size_t i = 0; i < stack->depth; i++)
		fprintf(out, "%s%s", i ? ";" : "", native_names[stack->names[i]]);
	fprintf(out, "%*" PRIu64 "\n", 2 + (int)random_below(seed, 4), stack->count);
}

static void print_perf(FILE *out, const struct random_stack *stack, uint64_t *seed)
{
	static const char *const tasks[] = {"dd", "C2 CompilerThre", "web 2", "4 0 4", "a:b"};
	for (uint64_t sample = 0; sample < stack->count; sample++) {
		fprintf(out, "%*s %5d [%03d] %d.%06d:     250000 cycles:u: \n",
			(int)random_below(seed, 17), tasks[random_below(seed, ARRAY_SIZE(tasks))],
			1 + (int)random_below(seed, 99999), (int)random_below(seed, 4), 100,
			(int)random_below(seed, 1000000));
		for (size_t i = stack->depth; i--;)
			fprintf(out, "\t%16" PRIx64 " %s%s (/opt/my app/bin%s)\n",
				random_next(seed) >> (17 + random_below(seed, 40)),
				native_names[stack->names[i]], random_below(seed, 2) ? "+0x1f" : "",
				random_below(seed, 2) ? " (deleted)" : "");
		fputc('\n', out);
	}
}

static void print_bpftrace(FILE *out, const struct random_stack *stack, uint64_t *seed)
{
	fputs("@[\n", out);
	for (size_t i = stack->depth; i--;)
		fprintf(out, "    %s+%" PRIu64 "\n", native_names[stack->names[i]],
			random_below(seed, 999));
	fprintf(out, "]: %" PRIu64 "\n", stack->count);
}

static void print_threads(FILE *out, const struct random_stack *stack, uint64_t *seed)
{
	for (uint64_t sample = 0; sample < stack->count; sample++) {
		fprintf(out,
			"\"at \"%" PRIu64 "\" #9 prio=5 tid=0x7f nid=0x2a runnable\n"
			"   java.lang.Thread.State: RUNNABLE\n",
			random_below(seed, 9));
		for (size_t i = stack->depth; i--;)
			fprintf(out, "\tat %s(%s)\n%s", java_names[stack->names[i]][1],
				random_below(seed, 2) ? "Native Method" : "java.base@17/A.java:7",
				random_below(seed, 4) ? ""
						      : "\t- locked <0x01> (a java.lang.Object)\n");
		fputc('\n', out);
	}
}

static void check_round_trip(struct printer printer, uint64_t seed)
{
	CLEANUP(profile_destroy) struct profile *truth = profile_create(RESOLUTION_NONE);
	profile_add_event(truth, &(struct event){"samples"});
	struct blob text;
	FILE *out = blob_open(&text);
	uint64_t state = seed;
	for (size_t left = 1 + random_below(&state, 30); left; left--) {
		struct random_stack stack = {.depth = 2 + random_below(&state, MAX_DEPTH - 1),
					     .count = 1 + random_below(&state, 4)};
		uint32_t frames[MAX_DEPTH];
		for (size_t i = 0; i < stack.depth; i++) {
			size_t name = random_below(&state, printer.java ? ARRAY_SIZE(java_names)
									: ARRAY_SIZE(native_names));
			stack.names[i] = name;
			frames[i] = profile_add_marker(truth, printer.java ? java_names[name][0]
									   : native_names[name]);
		}
		profile_add_sample(truth, (struct sample){.count = stack.count,
							  .weight = stack.count,
							  .stack = profile_add_stack(truth, frames,
										     stack.depth)});
		printer.print(out, &stack, &state);
	}
	fclose(out);
	struct profile *profile = blob_import(blob_keep(text));
	cr_assert_str_eq(collapsed_of(profile), collapsed_of(truth), "seed %" PRIu64 ":\n%.3000s",
			 seed, collapsed_of(profile));
	cr_assert_str_empty(warnings_of(profile), "seed %" PRIu64 ": %s", seed,
			    warnings_of(profile));
}

#define ROUND_TRIP(suite, ...) \
	Test(suite, random_stacks_survive_a_round_trip) \
	{ \
		for (uint64_t seed = 1; seed <= ROUNDS; seed++) \
			check_round_trip((struct printer){__VA_ARGS__}, seed); \
	}

ROUND_TRIP(folded, print_folded)
ROUND_TRIP(perf_script, print_perf)
ROUND_TRIP(bpftrace, print_bpftrace)
ROUND_TRIP(thread_dump, print_threads, .java = true)
