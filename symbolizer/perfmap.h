// Names generated code by the perf-PID.map file that a runtime appends to or rewrites. The perf map
// runtime and `smolder convert` use it. One thread at a time may use a map.
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <sys/types.h>

struct perfmap;

struct perfmap *perfmap_create(void);
void perfmap_destroy(struct perfmap *map);
DEFINE_CLEANUP(perfmap_destroy, struct perfmap *)

// Opens the map of a process through its root. It refuses a link, a file that neither `owner` nor
// root owns, and one last written before `started_unix_ns`, which an earlier process left behind.
// A missing file gives ENOENT.
MUST_CHECK struct error *perfmap_open(int root_fd, pid_t inner_pid, uid_t owner,
				      uint64_t started_unix_ns, int *ret_fd);

// Reads what is new in the file since the last call; all of it, if it was rewritten. Earlier
// entries stay. Ignores an unterminated last line: the runtime may still be writing it.
// Time and memory are bounded: of a huge file, only the newest entries are kept.
MUST_CHECK struct error *perfmap_update(struct perfmap *map, int fd);

// Returns NULL if nothing covers the address. The newest entry wins, because a JIT reuses
// addresses. The name lives as long as the map.
const char *perfmap_find(struct perfmap *map, uint64_t address);

// Returns a number that rises whenever an update may have changed the name of an address that had
// one.
uint64_t perfmap_replacements(const struct perfmap *map);
