#include "runtime/runtime.h"

#include "runtime/probe.h"

extern const struct runtime_type hotspot_runtime, python_runtime, perfmap_runtime;
extern const struct runtime_probe hotspot_alloc_probe, hotspot_live_probe, hotspot_exceptions_probe;

// By rank: a JVM that embeds another runtime, or is embedded in one, is read as a JVM.
static const struct runtime_type *const types[] = {&hotspot_runtime, &python_runtime,
						   &perfmap_runtime};

static const struct runtime_probe *const probes[EVENT_ID_COUNT] = {
	[EVENT_ALLOC] = &hotspot_alloc_probe,
	[EVENT_LIVE] = &hotspot_live_probe,
	[EVENT_EXCEPTIONS] = &hotspot_exceptions_probe,
};

const struct runtime_type *runtime_recognise(const char *file_name)
{
	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (types[i]->recognise && types[i]->recognise(file_name))
			return types[i];
	return NULL;
}

bool runtime_outranks(const struct runtime_type *type, const struct runtime *other)
{
	for (size_t i = 0; i < ARRAY_SIZE(types) && (!other || types[i] != other->type); i++)
		if (types[i] == type)
			return true;
	return false;
}

const struct runtime_type *runtime_fallback(void)
{
	return &perfmap_runtime;
}

char *runtime_main_name(pid_t pid)
{
	char *name = NULL;
	for (size_t i = 0; !name && i < ARRAY_SIZE(types); i++)
		name = types[i]->main_name ? types[i]->main_name(pid) : NULL;
	return name;
}

char *runtime_property(pid_t pid, const char *name)
{
	char *value = NULL;
	for (size_t i = 0; !value && i < ARRAY_SIZE(types); i++)
		value = types[i]->property ? types[i]->property(pid, name) : NULL;
	return value;
}

const struct runtime_probe *runtime_probe_for(enum event_id event)
{
	return probes[event];
}

struct runtime *runtime_create(const struct runtime_type *type,
			       const struct runtime_process *process)
{
	struct runtime *runtime = type->create(process);
	runtime->type = type;
	return runtime_share(runtime);
}

struct runtime *runtime_fork(const struct runtime *parent, pid_t child)
{
	if (!RUNTIME_HAS(parent, fork))
		return NULL;
	struct runtime *runtime = parent->type->fork(parent, child);
	runtime->type = parent->type;
	return runtime_share(runtime);
}

struct runtime *runtime_share(struct runtime *runtime)
{
	runtime->references++;
	return runtime;
}

void runtime_release(struct runtime *runtime)
{
	if (runtime && !--runtime->references)
		runtime->type->destroy(runtime);
}

uint32_t runtime_name_class(struct runtime *runtime, uint64_t klass, struct profile *names)
{
	if (RUNTIME_HAS(runtime, name_class))
		return runtime->type->name_class(runtime, klass, names);
	return profile_add_frame_text(
		names, &(struct frame_text){.name = MARKER_UNKNOWN, .kind = FRAME_CLASS});
}
