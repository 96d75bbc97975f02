#include "store/sqlite/read_only_vfs.h"

#include "base/alloc.h"
#include "base/attributes.h"
#include "base/cleanup.h"
#include "base/vec.h"

#include <pthread.h>
#include <sqlite3.h>
#include <string.h>

#define VFS_NAME "smolder-read-only"

static int open_for_reading(UNUSED sqlite3_vfs *self, const char *name, sqlite3_file *file,
			    int flags, int *ret_flags)
{
	sqlite3_vfs *system = sqlite3_vfs_find(NULL);
	flags &= ~(SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
	return system->xOpen(system, name, file, flags | SQLITE_OPEN_READONLY, ret_flags);
}

// SQLite keeps the pointer for as long as the process lives.
static void register_vfs(void)
{
	sqlite3_vfs *vfs = xmemdup(sqlite3_vfs_find(NULL), sizeof(*vfs));
	vfs->zName = VFS_NAME;
	vfs->xOpen = open_for_reading;
	sqlite3_vfs_register(vfs, 0);
}

// The log's index is not opened through xOpen, but has a parameter of its own.
char *read_only_uri(const char *path)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, register_vfs);
	CLEANUP(vec_free) struct byte_vec escaped = {0};
	for (char code[4]; *path; path++) {
		snprintf(code, sizeof(code), strchr("%?#", *path) ? "%%%02x" : "%c",
			 (uint8_t)*path);
		VEC_APPEND(&escaped, code, strlen(code));
	}
	return xasprintf("file://%.*s?vfs=" VFS_NAME "&readonly_shm=1", (int)escaped.count,
			 escaped.items);
}
