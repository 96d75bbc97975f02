#include "record/perfmap_export.h"

#include "base/alloc.h"
#include "base/atomic_file.h"
#include "base/clock.h"
#include "proc/process.h"
#include "runtime/hotspot/open.h"
#include "symbolizer/hotspot/perf_map.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

struct error *perfmap_export(pid_t pid, bool unfold, const char *path)
{
	CLEANUP(hotspot_destroy) struct hotspot *jvm = NULL;
	CLEANUP(atomic_file_destroy) struct atomic_file *file = NULL;
	struct code_cache cache;
	struct error *err = jvm_open(pid, &jvm) ?: code_cache_read(jvm, &cache);
	err = err ?: atomic_file_create(path, &file);
	if (err)
		return err;
	perf_map_write(&cache, unfold, atomic_file_stream(file));
	return atomic_file_commit(file);
}

// The JVM's user controls that folder, so no name in it is ever followed. The file keeps Smolder's
// user as its owner, because perf accepts only files of its own user and of root.
static struct error *write_into_tmp(pid_t pid, const struct code_cache *cache, bool unfold,
				    struct exported_perfmap *map)
{
	CLEANUP(free) char *temporary = xasprintf(".%s.%" PRIx64, map->name, clock_unix_ns());
	CLEANUP(close) int tmp_fd = process_open_tmp(pid);
	int fd = tmp_fd < 0
			 ? -1
			 : openat(tmp_fd, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
	CLEANUP(fclose) FILE *out = fd < 0 ? NULL : fdopen(fd, "w");
	map->entries = out ? perf_map_write(cache, unfold, out) : 0;
	if (out && fflush(out) == 0 && !ferror(out) &&
	    renameat(tmp_fd, temporary, tmp_fd, map->name) == 0)
		return NULL;
	struct error *err = error_errno(errno, "cannot write /tmp/%s", map->name);
	if (fd >= 0)
		unlinkat(tmp_fd, temporary, 0);
	return error_hint(err, "name another place with -f");
}

struct error *perfmap_export_for_perf(pid_t pid, bool unfold, struct exported_perfmap *ret)
{
	struct process_status process;
	CLEANUP(hotspot_destroy) struct hotspot *jvm = NULL;
	struct code_cache cache;
	struct error *err = process_read(pid, &process) ?: jvm_open(pid, &jvm);
	err = err ?: code_cache_read(jvm, &cache);
	if (err)
		return err;
	*ret = (struct exported_perfmap){.in_container = process.inner_pid != process.pid};
	snprintf(ret->name, sizeof(ret->name), "perf-%d.map", process.inner_pid);
	return write_into_tmp(pid, &cache, unfold, ret);
}
