#include "runtime/hotspot/open.h"

#include "runtime/hotspot/detect.h"

#include <errno.h>

// A process gives up its memory some time before its pid.
static bool has_exited(pid_t pid)
{
	struct process_status process;
	CLEANUP(process_maps_clear) struct process_maps maps = {0};
	bool is_empty = !error_discard(process_read_maps(pid, &maps)) && !maps.mappings.count;
	return error_discard(process_read(pid, &process)) || (is_empty && !process.kernel_thread);
}

static struct error *find_library(pid_t pid, uint64_t *ret)
{
	CLEANUP(process_maps_clear) struct process_maps maps;
	struct error *err = process_read_maps(pid, &maps);
	if (err)
		return err;
	const struct process_mapping *mapping = process_maps_find(&maps, LIBJVM_PATTERN);
	if (!mapping) {
		err = error_create("process %d is not a JVM: it has not loaded libjvm.so", pid);
		err->errnum = ENOENT;
		return error_hint(err, "`smolder ps` lists the JVMs");
	}
	*ret = mapping->start - mapping->offset;
	return memory_check_access(pid, mapping->start);
}

struct error *jvm_find_library(pid_t pid, uint64_t *ret)
{
	struct error *err = find_library(pid, ret);
	if (!err || !has_exited(pid))
		return err;
	error_destroy(err);
	err = error_create("process %d has exited", pid);
	err->errnum = ESRCH;
	return error_hint(err, "`smolder ps` lists the JVMs");
}

struct error *jvm_open(pid_t pid, struct hotspot **ret)
{
	uint64_t libjvm = 0;
	struct error *err = jvm_find_library(pid, &libjvm);
	if (err)
		return err;
	err = hotspot_open(memory_of_process(pid), libjvm, ret);
	return err ? error_wrap(err, "cannot read the JVM in process %d", pid) : NULL;
}
