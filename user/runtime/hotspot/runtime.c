#include "runtime/hotspot/runtime.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "profile/model/spelling.h"
#include "runtime/hotspot/attach.h"
#include "runtime/hotspot/context.h"
#include "runtime/hotspot/context_config.h"
#include "runtime/hotspot/detect.h"
#include "runtime/hotspot/locks.h"
#include "runtime/hotspot/map_request.h"
#include "runtime/hotspot/mounted.h"
#include "runtime/hotspot/safepoint_places.h"
#include "runtime/hotspot/thread_names.h"
#include "runtime/hotspot/waits.h"

#include <errno.h>
#include <signal.h>

// The address of an unloaded class can go to another class, so a cached name expires.
#define CLASS_NAME_LIFE_NS (100 * NS_PER_MS)

struct hotspot_runtime {
	struct runtime base;
	pid_t pid;
	enum java_mode mode;
	struct java *java;
	bool asked_for_map;
	struct map_request *map_request; // while the JVM has not answered
	struct map classes;		 // by Klass address: a frame
	uint64_t classes_since_ns;
	struct pause_config pause_places;
	struct safepoints safepoints;
	struct context_finder *contexts;
};

extern const struct runtime_type hotspot_runtime;

static struct hotspot_runtime *jvm_of(struct runtime *runtime)
{
	return (struct hotspot_runtime *)runtime;
}

struct heap *hotspot_runtime_heap(struct runtime *runtime)
{
	return runtime && runtime->type == &hotspot_runtime ? java_heap(jvm_of(runtime)->java)
							    : NULL;
}

struct java *hotspot_runtime_java(struct runtime *runtime)
{
	return jvm_of(runtime)->java;
}

static bool recognise(const char *file_name)
{
	return text_equals(file_name, "libjvm.so");
}

static struct runtime *create(const struct runtime_process *process)
{
	struct hotspot_runtime *jvm = xmalloc(sizeof(*jvm));
	*jvm = (struct hotspot_runtime){
		.base.starting = process->options.java != JAVA_PERFMAP,
		.pid = process->pid,
		.mode = process->options.java,
		.java = java_create(process->pid, process->lines),
		.contexts = context_finder_create(process->pid, &process->options.context_keys),
	};
	return &jvm->base;
}

static void destroy(struct runtime *runtime)
{
	CLEANUP(error_destroy) struct error *err = NULL;
	if (jvm_of(runtime)->map_request)
		map_request_finish(&jvm_of(runtime)->map_request, true, &err);
	context_finder_destroy(jvm_of(runtime)->contexts);
	safepoints_clear(&jvm_of(runtime)->safepoints);
	java_destroy(jvm_of(runtime)->java);
	map_clear(&jvm_of(runtime)->classes);
	free(runtime);
}

static struct error *configure(struct runtime *runtime, struct profile *notes)
{
	struct hotspot_runtime *jvm = jvm_of(runtime);
	struct hotspot_config *config = &runtime->config.hotspot;
	CLEANUP(error_destroy)
	struct error *err = java_configure(jvm->java, config, &runtime->starting);
	if (err) {
		runtime->starting = false;
		*config = (struct hotspot_config){0};
	}
	runtime->code_start = config->code_start;
	runtime->code_end = config->code_end;
	if (!err || (kill(jvm->pid, 0) != 0 && errno == ESRCH))
		return NULL;
	err = error_wrap(err, "cannot walk the Java frames of pid %d", jvm->pid);
	if (jvm->mode == JAVA_VM)
		return error_hint(TAKE(err),
				  "`--java auto` falls back on frame pointers and a perf map");
	profile_warn(notes, "%s; using frame pointers and its perf map instead", err->message);
	return NULL;
}

static void describe(struct runtime *runtime, struct profile *facts)
{
	if (runtime_is_walked(runtime))
		java_describe(jvm_of(runtime)->java, facts);
}

static bool name_frame(struct runtime *runtime, const struct raw_frame *raw, struct profile *names,
		       struct u32_vec *frames)
{
	java_name_frame(jvm_of(runtime)->java, raw, names, frames);
	return true;
}

static void ask_for_map(struct hotspot_runtime *jvm, enum recording_stage stage,
			struct profile *notes)
{
	struct error *err = attach_check(jvm->pid);
	if (err && err->errnum == EAGAIN && stage != STAGE_END) {
		error_destroy(err); // it is still starting
		return;
	}
	jvm->asked_for_map = true;
	profile_warn_of(notes, err ?: map_request_start(jvm->pid, &jvm->map_request));
}

static bool request_names(struct runtime *runtime, enum recording_stage stage,
			  struct profile *notes)
{
	struct hotspot_runtime *jvm = jvm_of(runtime);
	if (jvm->mode == JAVA_PERFMAP && !jvm->map_request &&
	    (!jvm->asked_for_map || stage == STAGE_END))
		ask_for_map(jvm, stage, notes);
	struct error *err;
	if (!jvm->map_request ||
	    !map_request_finish(&jvm->map_request, stage != STAGE_RUNNING, &err))
		return false;
	profile_warn_of(notes, err);
	return true;
}

static char *missing_names_advice(struct runtime *runtime)
{
	const struct hotspot_runtime *jvm = jvm_of(runtime);
	return xasprintf("Java frames of pid %d have no names, as it has no perf map; %s", jvm->pid,
			 jvm->mode == JAVA_PERFMAP
				 ? "a JVM that exits writes one with "
				   "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit"
				 : "`--java perfmap` asks HotSpot 17+ for one");
}

static uint32_t name_class(struct runtime *runtime, uint64_t klass, struct profile *names)
{
	struct hotspot_runtime *jvm = jvm_of(runtime);
	uint64_t now_ns = clock_monotonic_ns();
	bool expired = now_ns >= jvm->classes_since_ns + CLASS_NAME_LIFE_NS;
	const union map_value *known = map_find(&jvm->classes, klass);
	if (known && !expired)
		return known->number;
	CLEANUP(free) char *raw = java_class_name(jvm->java, klass);
	// A process that has ended can no longer be read, but has unloaded nothing either.
	if (!raw)
		return known ? known->number : runtime_name_class(NULL, klass, names);
	if (expired) {
		map_clear(&jvm->classes);
		jvm->classes_since_ns = now_ns;
	}
	CLEANUP(free) char *name = spelling_class(raw);
	uint32_t frame = profile_add_frame_text(
		names, &(struct frame_text){.name = name, .kind = FRAME_CLASS});
	map_insert(&jvm->classes, klass)->number = frame;
	return frame;
}

static void forget_names(struct runtime *runtime)
{
	java_forget_names(jvm_of(runtime)->java);
	map_clear(&jvm_of(runtime)->classes);
}

static bool knows_thread(const union runtime_thread *thread)
{
	return thread->hotspot.address;
}

static char *name_thread(struct runtime *runtime, struct runtime_thread_id id,
			 struct thread_name_stamp *stamp)
{
	const struct hotspot_runtime *jvm = jvm_of(runtime);
	if (thread_name_is_unchanged(jvm->pid, stamp))
		return NULL;
	uint64_t thread = java_find_thread(jvm->java, id.thread ? id.thread->hotspot.address : 0,
					   id.inner_tid);
	return thread ? thread_name_read(java_heap(jvm->java), jvm->pid, thread, id.comm, stamp)
		      : NULL;
}

static void classify_open_wait(struct runtime *runtime, const union runtime_thread *thread,
			       struct profile *names, struct wait_site *site)
{
	struct heap *heap = hotspot_runtime_heap(runtime);
	if (!heap || !knows_thread(thread))
		return;
	struct lock_wait lock = lock_wait_read(heap, thread->hotspot.address);
	java_classify_wait(runtime, lock.kind, heap_klass(heap, lock.object), names, site);
}

static bool find_contexts(struct runtime *runtime, struct profile *notes)
{
	struct context_finder *finder = jvm_of(runtime)->contexts;
	struct heap *heap = hotspot_runtime_heap(runtime);
	if (!heap)
		return false;
	bool has_changed = context_finder_update(finder, heap, notes);
	runtime->context_config = context_finder_config(finder);
	runtime->has_contexts = context_finder_expects_contexts(finder);
	return has_changed;
}

static void read_context(struct runtime *runtime, const union runtime_thread *thread,
			 union runtime_context *ret)
{
	context_read_thread(hotspot_runtime_heap(runtime), &runtime->context_config->hotspot,
			    thread->hotspot.address, context_parts_of(&thread->hotspot),
			    &ret->hotspot);
}

static bool decode_context(UNUSED struct runtime *runtime, const union runtime_context *raw,
			   struct thread_context *ret)
{
	return context_decode(&raw->hotspot, ret);
}

static struct error *find_pause_places(struct runtime *runtime, const struct probed_file *library,
				       struct pause_config *ret)
{
	struct hotspot_runtime *jvm = jvm_of(runtime);
	const struct hotspot *handle = java_jvm(jvm->java);
	struct error *err = safepoint_places_find(handle, library, ret, &jvm->safepoints);
	jvm->pause_places = *ret;
	// A JVM that is exiting has lost its VM thread, or even its memory.
	if (err && hotspot_read(handle, 0, hotspot_layout(handle)->thread_count) == 0)
		err->errnum = ESRCH;
	return err;
}

static bool start_pauses(struct runtime *runtime)
{
	struct hotspot_runtime *jvm = jvm_of(runtime);
	struct pause_reading reading;
	if (!safepoint_places_read(java_jvm(jvm->java), &jvm->pause_places, &reading))
		return false;
	safepoints_start(&jvm->safepoints, &reading, clock_monotonic_ns());
	return true;
}

static bool decode_pause(struct runtime *runtime, const struct pause_reading *reading,
			 uint64_t time_ns, struct runtime_pause *ret)
{
	return safepoints_add_reading(&jvm_of(runtime)->safepoints, reading, time_ns, ret);
}

static bool find_open_pause(struct runtime *runtime, uint64_t time_ns, struct runtime_pause *ret)
{
	return safepoints_find_open(&jvm_of(runtime)->safepoints, time_ns, ret);
}

static void cache_reads(struct runtime *runtime, bool on)
{
	java_keep_pages(jvm_of(runtime)->java, on);
}

const struct runtime_type hotspot_runtime = {
	.recognise = recognise,
	.has_levels = true,
	.main_name = process_main_name,
	.property = process_property,
	.create = create,
	.destroy = destroy,
	.configure = configure,
	.describe = describe,
	.name_frame = name_frame,
	.request_names = request_names,
	.missing_names_advice = missing_names_advice,
	.name_class = name_class,
	.forget_names = forget_names,
	.knows_thread = knows_thread,
	.name_thread = name_thread,
	.classify_wait = java_classify_wait,
	.classify_open_wait = classify_open_wait,
	.find_contexts = find_contexts,
	.read_context = read_context,
	.decode_context = decode_context,
	.find_pause_places = find_pause_places,
	.start_pauses = start_pauses,
	.decode_pause = decode_pause,
	.find_open_pause = find_open_pause,
	.cache_reads = cache_reads,
	.virtual_threads = &hotspot_virtual_threads,
};
