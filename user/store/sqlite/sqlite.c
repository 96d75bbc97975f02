// Opens and closes the store in a folder.
#include "store/sqlite/sqlite.h"

#include "base/alloc.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

static struct error *cannot_open(const struct sqlite_store *store)
{
	const struct store_options *options = &store->options;
	struct error *err = error_errno(errno, "cannot open the store in %s", options->location);
	if (err->errnum == EACCES)
		return error_hint(err, "a store is private to its owner: use sudo, or %s",
				  options->writable ? "give another folder with --store"
						    : "give the agent's http:// URL as --store");
	if (err->errnum == ENOENT && !options->writable)
		return error_hint(
			err, "`sudo smolder agent` creates a store; --store names another folder");
	return err;
}

static void create_folders(const char *folder)
{
	CLEANUP(free) char *path = xstrdup(folder);
	for (char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}
}

// Takes the writer's lock, and makes sure that the database file exists and belongs to this user.
static struct error *claim(struct sqlite_store *store)
{
	const char *folder = store->options.location;
	create_folders(folder);
	if (mkdir(folder, 0700) != 0 && errno != EEXIST)
		return cannot_open(store);
	store->folder_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (store->folder_fd < 0)
		return cannot_open(store);
	if (flock(store->folder_fd, LOCK_EX | LOCK_NB) != 0)
		return error_hint(
			error_create("another agent or server is writing to the store in %s",
				     folder),
			"stop it, or give another folder with --store");
	// The file is not opened here, because closing a descriptor would drop the locks of this
	// process's readers.
	struct stat status;
	if ((mknodat(store->folder_fd, FILE_NAME, S_IFREG | 0600, 0) != 0 && errno != EEXIST) ||
	    fstatat(store->folder_fd, FILE_NAME, &status, AT_SYMLINK_NOFOLLOW) != 0)
		return cannot_open(store);
	if (!S_ISREG(status.st_mode) || status.st_uid != geteuid())
		return error_hint(
			error_create("%s/" FILE_NAME " is not a file of this user", folder),
			"run as its owner, or give another folder with --store");
	return NULL;
}

struct error *sqlite_connect(const struct sqlite_store *store, enum database_access access,
			     struct database **ret)
{
	// A reader may give up its privileges after this, so it must need no further file. Commits
	// are synced in FULL, because a sequence number that a power cut took back would be used
	// twice.
	return database_open(store->path, access, ret)
		       ?: database_configure(*ret, "PRAGMA cache_size = -256;"
						   "PRAGMA temp_store = MEMORY;"
						   "PRAGMA trusted_schema = OFF;"
						   "PRAGMA secure_delete = FAST;"
						   "PRAGMA synchronous = FULL;"
						   "SELECT count(*) FROM sqlite_schema");
}

static struct error *open_files(struct sqlite_store *store)
{
	bool writable = store->options.writable;
	struct error *err = writable ? claim(store) : NULL;
	if (err)
		return err;
	CLEANUP(free) char *folder = realpath(store->options.location, NULL);
	if (!folder)
		return cannot_open(store);
	store->path = xasprintf("%s/" FILE_NAME, folder);
	if (faccessat(AT_FDCWD, store->path, R_OK, AT_EACCESS) != 0)
		return cannot_open(store);
	enum database_access reading =
		store->options.beside_writer ? DATABASE_READ_BESIDE_WRITER : DATABASE_READ;
	err = sqlite_connect(store, writable ? DATABASE_WRITE : reading, &store->main)
		      ?: schema_prepare(store);
	if (err && store->options.on_damage &&
	    (err->errnum == DATABASE_DAMAGED || err->errnum == DATABASE_MISMATCH)) {
		CLEANUP(error_destroy) struct error *cause = err;
		err = sqlite_replace(store, cause);
	}
	if (!err && writable)
		database_limit_log(store->main, sqlite_log_bytes(store));
	return err ?: sqlite_connect(store, reading, &store->queries);
}

static void sqlite_close(struct store *base)
{
	struct sqlite_store *store = sqlite_store_of(base);
	database_close(store->queries);
	database_close(store->main);
	loaded_dictionary_clear(&store->current);
	loaded_dictionary_clear(&store->backlog);
	cleanup_close(&store->folder_fd);
	free(store->path);
	free(store);
}

static struct error *sqlite_open(const struct store_options *options, struct store **ret)
{
	struct sqlite_store *store = xcalloc(1, sizeof(*store));
	store->options = *options;
	store->folder_fd = -1;
	struct error *err = open_files(store);
	if (err)
		sqlite_close(&store->store);
	else
		*ret = &store->store;
	return err;
}

const struct store_backend sqlite_backend = {
	.open = sqlite_open,
	.close = sqlite_close,
	.query = sqlite_query,
	.extent = sqlite_extent,
	.count_damaged = sqlite_count_damaged,
	.write = sqlite_write,
	.maintain = sqlite_maintain,
};
