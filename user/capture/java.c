#include "capture/java.h"

#include "base/alloc.h"

struct java {
	pid_t pid;
};

struct java *java_create(pid_t pid)
{
	return xmemdup(&(struct java){pid}, sizeof(struct java));
}

void java_destroy(struct java *java)
{
	free(java);
}

struct error *java_configure(UNUSED struct java *java, UNUSED struct hotspot_config *config,
			     UNUSED bool *starting)
{
	return error_create("this build has no HotSpot walker");
}

void java_name_frame(UNUSED struct java *java, UNUSED const struct raw_frame *raw,
		     struct profile *names, struct u32_vec *frames)
{
	VEC_PUSH(frames, profile_add_marker(names, MARKER_UNKNOWN));
}

void java_forget_names(UNUSED struct java *java)
{
}

char *java_class_name(UNUSED struct java *java, UNUSED uint64_t klass)
{
	return NULL;
}

char *java_thread_name(UNUSED struct java *java, UNUSED uint64_t address, UNUSED pid_t inner_tid)
{
	return NULL;
}

struct heap *java_heap(UNUSED struct java *java)
{
	return NULL;
}

void java_describe(UNUSED struct java *java, UNUSED struct profile *profile)
{
}
