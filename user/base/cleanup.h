// Ties ownership to a scope, for all modules and threads. `CLEANUP(thing_destroy) struct thing
// *thing = ...;` destroys the thing when the variable goes out of scope, unless TAKE moved it out
// first.
#pragma once

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define CLEANUP(function) __attribute__((cleanup(cleanup_##function)))

// Makes `function`, which takes one `type`, usable in CLEANUP. It is not called on NULL.
#define DEFINE_CLEANUP(function, type) \
	static inline void cleanup_##function(__typeof__(type) *owner) \
	{ \
		if (*owner) \
			function(*owner); \
	}

#define TAKE(pointer) \
	({ \
		__typeof__(pointer) taken_ = (pointer); \
		(pointer) = NULL; \
		taken_; \
	})

#define TAKE_FD(fd) \
	({ \
		int taken_ = (fd); \
		(fd) = -1; \
		taken_; \
	})

static inline void cleanup_free(void *owner)
{
	free(*(void **)owner);
}

static inline void cleanup_close(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

DEFINE_CLEANUP(fclose, FILE *)
DEFINE_CLEANUP(closedir, DIR *)
