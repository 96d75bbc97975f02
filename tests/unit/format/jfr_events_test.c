// Tests the events of memory and of I/O, and the names of format 1.0, in chunks that are built
// here.
#include "format/jfr/schema.h"
#include "jfr_sketch.h"
#include "support/folded.h"

enum {
	MALLOC = 200,
	FREE,
	LIVE,
	OLD_SAMPLE,
	OLD_OBJECT,
	SOCKET,
	FILE_FORCE
};

#define STACK \
	{ \
		"stackTrace", TYPE_STACK, SHAPE_CONSTANT \
	}
#define NUMBER(name) \
	{ \
		name, TYPE_LONG \
	}
#define TEXT(name) \
	{ \
		name, TYPE_STRING \
	}

static void add(struct byte_vec *chunk, const uint64_t *numbers, size_t count, const char *text)
{
	struct byte_vec event = {0};
	for (size_t i = 0; i < count; i++)
		jfr_put_number(&event, numbers[i]);
	for (char *rest = text ? strdupa(text) : NULL; rest;)
		jfr_put_string(&event, strsep(&rest, "|"));
	jfr_sketch_add(chunk, &event);
}

// The numbers, and then the parts of `text` between '|'.
#define ADD(chunk, text, ...) \
	add(chunk, (uint64_t[]){__VA_ARGS__}, ARRAY_SIZE(((uint64_t[]){__VA_ARGS__})), text)
#define CONSTANT(type, id) JFR_CHECKPOINT_EVENT, 0, 0, 0, 0, 1, type, 1, id

// The stacks 1 and 2 are Cart.add and Cart.pay. A tick is a millisecond.
static struct byte_vec start(bool has_old_names)
{
	const char *events = has_old_names ? "com.oracle.jdk" : "jdk";
	const char *values = has_old_names ? "com.oracle.jfr.types" : "jdk.types";
	// clang-format off
	const struct schema_type types[] = {
		{TYPE_LONG, "long"},
		{TYPE_STRING, "java.lang.String"},
		{TYPE_SYMBOL, format("%s.Symbol", values), .fields = {TEXT("string")}},
		{TYPE_CLASS, "java.lang.Class", .fields = {NUMBER("name")}},
		{TYPE_METHOD, format("%s.Method", values), .fields = {NUMBER("type"), NUMBER("name")}},
		{TYPE_FRAME, format("%s.StackFrame", values), .fields = {NUMBER("method")}},
		{TYPE_STACK, format("%s.StackTrace", values),
			.fields = {{"frames", TYPE_FRAME, SHAPE_ARRAY}}},
		{OLD_OBJECT, format("%s.OldObject", values), .fields = {NUMBER("type")}},
		{MALLOC, "profiler.Malloc",
			.fields = {NUMBER("startTime"), STACK, NUMBER("address"), NUMBER("size")}},
		{FREE, "profiler.Free", .fields = {NUMBER("startTime"), STACK, NUMBER("address")}},
		{LIVE, "profiler.LiveObject",
			.fields = {STACK, NUMBER("objectClass"), NUMBER("allocationSize")}},
		{OLD_SAMPLE, format("%s.OldObjectSample", events), .fields = {STACK, NUMBER("object")}},
		{SOCKET, format("%s.SocketRead", events),
			.fields = {NUMBER("duration"), STACK, NUMBER("port"), TEXT("host"), TEXT("address")}},
		{FILE_FORCE, format("%s.FileForce", events),
			.fields = {NUMBER("duration"), STACK, TEXT("path")}},
	};
	// clang-format on
	struct byte_vec chunk = {0}, event = {0};
	VEC_EXTEND(&chunk, JFR_HEADER_SIZE);
	JFR_PUT_NUMBERS(&event, JFR_METADATA_EVENT, 0, 0, 0);
	jfr_schema_put_types(&event, types, ARRAY_SIZE(types));
	jfr_sketch_add(&chunk, &event);
	ADD(&chunk, "Cart", CONSTANT(TYPE_SYMBOL, 3));
	ADD(&chunk, NULL, CONSTANT(TYPE_CLASS, 1), 3);
	ADD(&chunk, NULL, CONSTANT(OLD_OBJECT, 9), 1);
	for (uint64_t id = 1; id <= 2; id++) {
		ADD(&chunk, id == 1 ? "add" : "pay", CONSTANT(TYPE_SYMBOL, id));
		ADD(&chunk, NULL, CONSTANT(TYPE_METHOD, id), 1, id);
		ADD(&chunk, NULL, CONSTANT(TYPE_STACK, id), 1, id);
	}
	return chunk;
}

static struct blob finish(struct byte_vec chunk)
{
	return jfr_sketch_finish(chunk, chunk.count);
}

static struct error *import_leaks(struct blob file, char **ret_folded)
{
	CLEANUP(profile_destroy) struct profile *profile = profile_create(RESOLUTION_NONE);
	struct error *err = import_memory("input", file.data, file.size,
					  &(struct import_options){.leak = true}, profile);
	if (!err)
		*ret_folded = collapsed_of(profile);
	cr_expect(err || profile_property(profile, PROPERTY_LEAK));
	return err;
}

// A chunk with one allocation at the stack 3, whose method is Cart.NAME. It lacks that method if
// `name` is NULL.
static struct blob allocation_in(const char *name)
{
	struct byte_vec chunk = start(false);
	if (name) {
		ADD(&chunk, name, CONSTANT(TYPE_SYMBOL, 4));
		ADD(&chunk, NULL, CONSTANT(TYPE_METHOD, 3), 1, 4);
	}
	ADD(&chunk, NULL, CONSTANT(TYPE_STACK, 3), 1, 3);
	ADD(&chunk, NULL, MALLOC, 1, 3, 8, 10);
	return finish(chunk);
}

Test(jfr_events, stacks_with_the_same_bytes_follow_the_methods_of_their_own_chunk)
{
	static const char *const names[] = {NULL, "ship", "ship", "wrap", "ship"};
	struct blob file = blob_of("");
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		file = blob_join(file, allocation_in(names[i]));
	cr_expect_str_eq(collapsed_of_event(file, "nativemem", NULL),
			 "Cart.ship 30\nCart.wrap 10\n[unknown] 10\n");
}

// Each thread has its own buffer, so the events of a chunk are in no order of time.
Test(jfr_events, leaks_are_the_allocations_that_no_free_follows)
{
	for (uint64_t round = 1, seed = 1; round <= 10; round++) {
		uint64_t held[40] = {0}, all = 0, leaked[3] = {0}, ticks = 0;
		struct blob file = blob_of("");
		for (int chunks = 0; chunks < 4; chunks++) {
			struct byte_vec chunk = start(false), buffers[2] = {0};
			for (int i = 0; i < 100; i++) {
				uint64_t address = random_below(&seed, ARRAY_SIZE(held));
				uint64_t size = 1 + random_below(&seed, 1000),
					 stack = 1 + address % 2;
				struct byte_vec *buffer = &buffers[random_below(&seed, 2)];
				if (held[address])
					ADD(buffer, NULL, FREE, ++ticks, 0, address);
				else
					ADD(buffer, NULL, MALLOC, ++ticks, stack, address, size);
				held[address] = held[address] ? 0 : size;
				all += held[address];
			}
			for (int i = 0; i < 2; i++) {
				VEC_APPEND(&chunk, buffers[i].items, buffers[i].count);
				VEC_FREE(&buffers[i]);
			}
			file = blob_join(file, finish(chunk));
		}
		for (size_t address = 0; address < ARRAY_SIZE(held); address++)
			leaked[1 + address % 2] += held[address];
		cr_expect_eq(folded_sum(collapsed_of_event(file, "nativemem", NULL), "*"), all);
		char *folded = NULL;
		assert_ok(import_leaks(file, &folded));
		cr_expect_str_eq(folded,
				 format("Cart.add %lu\nCart.pay %lu\n", leaked[1], leaked[2]));
	}
}

Test(jfr_events, an_input_that_cannot_tell_what_leaked_is_refused)
{
	struct byte_vec chunk = start(false);
	ADD(&chunk, NULL, MALLOC, 1, 1, 64, 100);
	char *folded;
	expect_error(import_leaks(finish(chunk), &folded), "--nofree");
	expect_error(import_leaks(blob_of("a;b 1\n"), &folded), "no calls of malloc and free");
}

static struct blob old_objects(uint64_t stack, int count)
{
	struct byte_vec chunk = start(false);
	while (count--)
		ADD(&chunk, NULL, OLD_SAMPLE, stack, 9);
	return finish(chunk);
}

Test(jfr_events, live_comes_from_the_profiler_or_from_the_last_dump_of_old_objects)
{
	struct blob dumps = blob_join(old_objects(1, 5), old_objects(2, 3));
	cr_expect_str_eq(collapsed_of_event(dumps, "live", NULL), "Cart.pay;Cart 3\n");

	struct byte_vec chunk = start(false);
	ADD(&chunk, NULL, LIVE, 1, 1, 24);
	ADD(&chunk, NULL, LIVE, 1, 1, 1000);
	struct blob both = blob_join(dumps, finish(chunk));
	cr_expect_str_eq(collapsed_of_event(both, "live", NULL), "Cart.add;Cart 1024\n");
	cr_expect_str_eq(collapsed_of_event(both, "live:old", NULL), "Cart.pay;Cart 3\n");
	expect_contains(warnings_of(blob_import(both)), "so it is less than all");
}

Test(jfr_events, sockets_and_files_have_their_peers_in_formats_1_and_2)
{
	for (int major = 1; major <= 2; major++) {
		struct byte_vec chunk = start(major == 1);
		ADD(&chunk, "db|10.0.0.7", SOCKET, 30, 1, 5432);
		ADD(&chunk, "|0:0:0:0:0:0:0:1", SOCKET, 20, 1, 80);
		ADD(&chunk, "Unix domain socket|[/run/a.sock]", SOCKET, 10, 1, 0);
		ADD(&chunk, "/var/log/a", FILE_FORCE, 7, 2);
		ADD(&chunk, "", FILE_FORCE, 1, 2);
		struct blob file = finish(chunk);
		file.data[5] = major;
		struct view view = {.peers = true, .states = "net"};
		cr_expect_str_eq(collapsed_of_event(file, "io", &view),
				 "Cart.add;[peer /run/a.sock] 10000000\n"
				 "Cart.add;[peer [0:0:0:0:0:0:0:1]:80] 20000000\n"
				 "Cart.add;[peer db:5432] 30000000\n");
		view.states = "disk";
		cr_expect_str_eq(collapsed_of_event(file, "io", &view),
				 "Cart.pay 1000000\nCart.pay;[peer /var/log/a] 7000000\n");
	}
}

Test(jfr_events, the_number_of_peers_is_bounded)
{
	struct byte_vec chunk = start(false);
	for (uint64_t port = 1; port <= 1200; port++)
		ADD(&chunk, "|10.0.0.7", SOCKET, 1, 1, port);
	struct blob file = finish(chunk);
	expect_contains(collapsed_of_event(file, "io", &(struct view){.peers = true}),
			"[peer (others)] 200000000\n");
	expect_contains(warnings_of(blob_import(file)), "more than 1,000 different addresses");
}
