// Sets a damaged database file aside, and puts a new one with what could be saved in its place.
#include "base/alloc.h"
#include "base/clock.h"
#include "store/sqlite/sqlite.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#define NEW_FILE_NAME "rebuilt.db"
// Each replacement keeps the old file. This pause stops a failing disk from filling up with them.
#define MIN_PAUSE_NS (3600 * NS_PER_S)

static const char *const old_files[] = {FILE_NAME "-wal", FILE_NAME "-shm", FILE_NAME};
static const char *const new_files[] = {NEW_FILE_NAME "-wal", NEW_FILE_NAME "-shm", NEW_FILE_NAME};

static bool has_room_for_a_copy(const struct sqlite_store *store)
{
	struct stat file;
	struct statvfs disk;
	return fstatat(store->folder_fd, FILE_NAME, &file, 0) == 0 &&
	       fstatvfs(store->folder_fd, &disk) == 0 &&
	       (uint64_t)file.st_size / disk.f_frsize * 2 < disk.f_bavail;
}

struct outcome {
	bool has_room;
	size_t saved; // windows
	struct damage lost;
	char folder[64]; // within the store's
};

static void cleanup_outcome(struct outcome *outcome)
{
	damage_clear(&outcome->lost);
}

// The new file needs no log, because a crash before it gets its real name only leaves a file to
// delete.
static struct error *build_new_file(const struct sqlite_store *store, struct outcome *outcome)
{
	for (size_t i = 0; i < ARRAY_SIZE(new_files); i++)
		unlinkat(store->folder_fd, new_files[i], 0);
	CLEANUP(free)
	char *path = xasprintf("%.*s" NEW_FILE_NAME, (int)(strlen(store->path) - strlen(FILE_NAME)),
			       store->path);
	if (mknodat(store->folder_fd, NEW_FILE_NAME, S_IFREG | 0600, 0) != 0)
		return error_errno(errno, "cannot create %s", path);
	CLEANUP(database_close) struct database *fresh = NULL;
	struct error *err = database_open(path, DATABASE_WRITE, &fresh)
				    ?: schema_create(fresh)
				    ?: database_configure(fresh, "PRAGMA journal_mode = MEMORY");
	if (err)
		return err;
	outcome->has_room = has_room_for_a_copy(store);
	database_begin(fresh);
	outcome->saved = sqlite_salvage(store, fresh, outcome->has_room, &outcome->lost);
	return database_end(fresh) ?: database_configure(fresh, "PRAGMA journal_mode = WAL");
}

// The folder that gets the old files is itself a store, so that it can still be queried.
static struct error *swap_files(const struct sqlite_store *store, struct outcome *outcome)
{
	struct tm utc;
	char stem[32];
	strftime(stem, sizeof(stem), "damaged-%Y%m%dT%H%M%SZ",
		 gmtime_r(&(time_t){time(NULL)}, &utc));
	snprintf(outcome->folder, sizeof(outcome->folder), "%s", stem);
	for (unsigned copy = 2; mkdirat(store->folder_fd, outcome->folder, 0700) != 0; copy++) {
		if (errno != EEXIST)
			return error_errno(errno, "cannot create a folder for it");
		snprintf(outcome->folder, sizeof(outcome->folder), "%s-%u", stem, copy);
	}
	CLEANUP(close)
	int aside_fd =
		openat(store->folder_fd, outcome->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	for (size_t i = 0; i < ARRAY_SIZE(old_files); i++) {
		if (renameat(store->folder_fd, old_files[i], aside_fd, old_files[i]) == 0 ||
		    errno == ENOENT)
			continue;
		int errnum = errno;
		while (i--)
			renameat(aside_fd, old_files[i], store->folder_fd, old_files[i]);
		return error_errno(errnum, "cannot move it");
	}
	if (renameat(store->folder_fd, NEW_FILE_NAME, store->folder_fd, FILE_NAME) != 0 ||
	    fsync(aside_fd) != 0 || fsync(store->folder_fd) != 0)
		return error_errno(errno, "cannot put the new file in its place");
	return NULL;
}

static struct error *reconnect(struct sqlite_store *store)
{
	CLEANUP(database_close) struct database *writer = NULL, *reader = NULL;
	struct error *err = sqlite_connect(store, DATABASE_WRITE, &writer)
				    ?: sqlite_connect(store, DATABASE_READ, &reader);
	if (err)
		return err;
	database_swap(store->main, writer);
	database_limit_log(store->main, sqlite_log_bytes(store));
	store->origin = database_number(store->main, "SELECT origin FROM store");
	store->checked_down_to = 0;
	loaded_dictionary_clear(&store->current);
	loaded_dictionary_clear(&store->backlog);
	if (!store->queries)
		return NULL;
	database_begin(store->queries);
	database_swap(store->queries, reader);
	return database_end(store->queries);
}

static void report(const struct sqlite_store *store, const struct error *cause,
		   struct outcome *outcome)
{
	CLEANUP(error_destroy)
	struct error *warning = error_hint(
		error_create("the store is damaged, so it was set aside in %s/%s: %s",
			     store->options.location, outcome->folder, cause->message),
		"a new store goes on with the %zu windows that could be copied%s; the old store "
		"stays until you delete it",
		outcome->saved, outcome->has_room ? "" : ", since the disk has no room for a copy");
	store->options.on_damage(warning);
	check_report(store, &outcome->lost);
}

struct error *sqlite_replace(struct sqlite_store *store, const struct error *cause)
{
	uint64_t now_ns = clock_monotonic_ns();
	if (store->replaced_ns && now_ns - store->replaced_ns < MIN_PAUSE_NS)
		return error_hint(
			error_create("%s", cause->message),
			"a damaged store is replaced at most once an hour; check the disk");
	CLEANUP(outcome) struct outcome outcome = {0};
	database_begin(store->main);
	struct error *err = build_new_file(store, &outcome) ?: swap_files(store, &outcome);
	database_fail(store->main, err ?: reconnect(store));
	err = database_end(store->main);
	if (err) {
		unlinkat(store->folder_fd, NEW_FILE_NAME, 0);
		return error_wrap(err, "cannot replace the damaged %s", store->path);
	}
	store->replaced_ns = now_ns;
	store->store.replacements++;
	report(store, cause, &outcome);
	return NULL;
}
