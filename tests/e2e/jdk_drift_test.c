// Tests JDKs that differ from the installed ones. Each is made by altering the memory of a JVM that
// the test started.
#include "base/text.h"
#include "runtime/hotspot/open.h"
#include "support/await.h"
#include "support/folded.h"
#include "support/recorder.h"
#include "support/stepped.h"
#include "symbolizer/exports.h"
#include "symbolizer/hotspot/code.h"

#include <signal.h>

TestSuite(jdk_drift, .init = require_root);

// In the VMStructs table of the test's JVM, gives one column of a row the text of another row.
static void alter_table(pid_t pid, const char *field, const char *column, const char *other_field)
{
	const char *names[] = {"gHotSpotVMStructs", "gHotSpotVMStructEntryArrayStride",
			       "gHotSpotVMStructEntryFieldNameOffset",
			       format("gHotSpotVMStructEntry%sOffset", column)};
	struct memory memory = memory_of_process(pid);
	uint64_t libjvm = 0, values[4], cell = 0, text = 0;
	assert_ok(jvm_find_library(pid, &libjvm));
	exports_find(&memory, libjvm, names, 4, values);
	for (int i = 0; i < 4; i++)
		values[i] = memory_word(&memory, values[i]);
	char name[128];
	for (uint64_t row = values[0];
	     memory_string(&memory, memory_word(&memory, row + values[2]), name, sizeof(name));
	     row += values[1]) {
		cell = text_equals(name, field) ? row + values[3] : cell;
		text = text_equals(name, other_field) ? memory_word(&memory, row + values[3])
						      : text;
	}
	cr_assert(cell && text);
	child_write_memory(pid, cell, &text, sizeof(text));
}

static void check_drift(const char *field, const char *column, const char *warning)
{
	struct child burn = jdk_start(jdk_default(), "-Xbatch -XX:+PreserveFramePointer Burn");
	run_ok("smolder perfmap -f map %d", burn.pid);
	alter_table(burn.pid, field, column, "_constMethod");

	struct child recorder = recorder_start("-t -i 1ms %d", burn.pid);
	await_cpu(burn.pid, 0.2);
	expect_lacks(recorder_stop(&recorder), "Burn.");
	expect_contains(read_text(recorder.err_path), warning);

	run_ok("cp map /tmp/perf-%d.map", burn.pid);
	const char *folded = record_cpu(burn.pid, "-i 1ms", 0.2);
	unlink(format("/tmp/perf-%d.map", burn.pid));
	cr_expect_gt(folded_share(folded, "*;call_stub;*Burn.*", "*"), 80);

	struct outcome strict = run("smolder --java vm -d 0.1 %d", burn.pid);
	cr_expect_eq(strict.status, 1);
	expect_contains(strict.err, warning);
	child_stop(&burn, SIGKILL);
}

Test(jdk_drift, a_missing_field_is_named_and_the_perf_map_takes_over)
{
	check_drift("_orig_pc_offset", "FieldName", "lacks the field nmethod::_orig_pc_offset");
}

Test(jdk_drift, a_field_of_another_width_is_named_and_the_perf_map_takes_over)
{
	check_drift("_frame_size", "TypeString",
		    "CodeBlob::_frame_size has an unexpected size of 8");
}

Test(jdk_drift, a_missing_field_that_stacks_do_not_need_is_named)
{
	struct child jvm = jdk_start(jdk_default(), "-Xint Stuck");
	static const char *const commands[] = {"-e wall -d 0.1", "threads", "doctor"};
	expect_lacks(run("smolder threads %d", jvm.pid).err, "differs from");
	alter_table(jvm.pid, "_current_waiting_monitor", "FieldName", "_constMethod");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		expect_contains(
			run("smolder %s %d 2>&1 | tr -s ' \\n' ' '", commands[i], jvm.pid).out,
			"lacks the field JavaThread::_current_waiting_monitor");
	child_stop(&jvm, SIGKILL);
}

struct altered_jvm {
	pid_t pid;
	struct code_cache cache;
	uint64_t scratch; // in its environment, which it has read by now
	const char *old_name, *new_name;
	size_t renamed;
};

static struct altered_jvm open_altered(pid_t pid)
{
	struct altered_jvm altered = {pid};
	struct hotspot *jvm = NULL;
	assert_ok(jvm_open(pid, &jvm));
	assert_ok(code_cache_read(jvm, &altered.cache));
	altered.scratch = strtoull(run_ok("cut -d' ' -f50 /proc/%d/stat", pid), NULL, 10);
	return altered;
}

static uint64_t place_bytes(struct altered_jvm *altered, const void *bytes, size_t size)
{
	child_write_memory(altered->pid, altered->scratch, bytes, size);
	return (altered->scratch += size) - size;
}

static bool rename_blob(void *context, const struct blob *blob)
{
	struct altered_jvm *altered = context;
	if (!text_matches(blob->name, altered->old_name))
		return true;
	uint64_t name = place_bytes(altered, altered->new_name, strlen(altered->new_name) + 1);
	child_write_memory(altered->pid,
			   blob->address + hotspot_layout(altered->cache.jvm)->blob.name.offset,
			   &name, sizeof(name));
	altered->renamed++;
	return false;
}

static void rename_stub(struct altered_jvm *altered, const char *old_name, const char *new_name)
{
	altered->old_name = old_name;
	altered->new_name = new_name;
	altered->renamed = 0;
	AWAIT((code_cache_each(&altered->cache, rename_blob, altered), altered->renamed),
	      "there is no blob %s", old_name);
}

Test(jdk_drift, the_stubs_of_allocation_are_found_by_their_newer_names_or_missed_aloud)
{
	struct child jvm = stepped_start(jdk_stripped(jdk_require(25)),
					 "-Xbatch -Xmx64m -XX:+UseSerialGC Allocate 256");
	struct altered_jvm altered = open_altered(jvm.pid);
	static const char *const of_c1[] = {"instance", "type_array", "object_array"};
	static const char *const of_c2[] = {"instance", "array", "array_nozero"};
	for (size_t i = 0; i < ARRAY_SIZE(of_c1); i++) {
		rename_stub(&altered, format("C1 Runtime new_%s_blob", of_c1[i]),
			    format("new_%s_blob (C1 runtime)", of_c1[i]));
		rename_stub(&altered, format("C2 Runtime new_%s", of_c2[i]),
			    format("new_%s_blob (C2 runtime)", of_c2[i]));
	}
	char *folded = stepped_record(&jvm, "-e alloc@512k", " ns");
	cr_expect_gt(folded_sum(folded, "*Allocate.buffers;byte[]"), 0, "%s", folded);
	cr_expect_gt(folded_sum(folded, "*Allocate.orders;Allocate$Order"), 0, "%s", folded);

	rename_stub(&altered, "new_array_blob (C2 runtime)", "other");
	const char *warnings = run("smolder -e alloc -d 0.1 -o collapsed %d", jvm.pid).err;
	expect_contains(warnings, "\"new_array_blob (C2 runtime)\" was not found");
	expect_lacks(warnings, "new_instance");
	child_stop(&jvm, SIGKILL);
}

Test(jdk_drift, the_stubs_of_continuations_are_found_by_their_newer_name_or_missed_aloud)
{
	struct child jvm = jdk_start(jdk_require(25), "-Xint Stuck");
	struct altered_jvm altered = open_altered(jvm.pid);
	rename_stub(&altered, "StubRoutines (continuation*", "continuation_blob (stub gen)");
	expect_lacks(run("smolder threads %d", jvm.pid).err, "was not found");
	rename_stub(&altered, "continuation_blob*", "other");
	expect_contains(run("smolder threads %d", jvm.pid).err,
			"(continuation stubs)\" was not found");
	child_stop(&jvm, SIGKILL);
}

// The heaps that hold code come last, after copies of the first.
static void set_heap_count(struct altered_jvm *altered, uint32_t count)
{
	const struct hotspot *jvm = altered->cache.jvm;
	const struct layout *layout = hotspot_layout(jvm);
	uint64_t array = hotspot_read(jvm, 0, layout->code_heaps), items = altered->scratch;
	for (size_t left = count; left--;) {
		size_t index = MIN(left, altered->cache.heap_count - 1);
		place_bytes(altered, &altered->cache.heaps[index].address, 8);
	}
	child_write_memory(altered->pid, array + layout->array_data.offset, &items, sizeof(items));
	child_write_memory(altered->pid, array + layout->array_length.offset, &count,
			   sizeof(count));
}

Test(jdk_drift, eight_code_heaps_are_read_and_more_are_named)
{
	struct child jvm = jdk_start(jdk_default(), "-Xbatch -XX:+SegmentedCodeCache Burn 300");
	await_cpu(jvm.pid, 0.3);
	struct altered_jvm altered = open_altered(jvm.pid);
	set_heap_count(&altered, 8);
	const char *folded = record_cpu(jvm.pid, "-t -i 1ms", 0.2);
	cr_expect_gt(folded_share(folded, "*;call_stub;Burn.main*", "[main *"), 99, "%s", folded);
	set_heap_count(&altered, 9);
	expect_contains(run("smolder -d 0.1 -o collapsed %d", jvm.pid).err, "has 9 heaps");
	child_stop(&jvm, SIGKILL);
}

// This is the map of a block that was merged from free blocks of one segment each.
static bool shorten_hops(void *context, const struct blob *blob)
{
	struct altered_jvm *altered = context;
	const struct code_heap *heap = altered->cache.heaps;
	unsigned shift = altered->cache.segment_shift;
	uint64_t first = (blob->address - heap->start) >> shift;
	uint64_t last = (blob->code_end - 1 - heap->start) >> shift;
	for (uint64_t segment = first + 1; blob->is_nmethod && segment <= last; segment++)
		child_write_memory(altered->pid, heap->segment_map + segment, "\1", 1);
	return true;
}

Test(jdk_drift, a_block_is_found_over_many_hops_of_the_segment_map)
{
	struct child jvm =
		jdk_start(jdk_default(),
			  "-Xbatch -XX:-TieredCompilation -XX:-SegmentedCodeCache Lengthy 300");
	struct altered_jvm altered = open_altered(jvm.pid);
	code_cache_each(&altered.cache, shorten_hops, &altered);
	const char *folded = record_cpu(jvm.pid, "-t -i 1ms", 0.2);
	cr_expect_gt(folded_share(folded, "*;call_stub;Lengthy.main*", "[main *"), 99, "%s",
		     folded);
	child_stop(&jvm, SIGKILL);
}
