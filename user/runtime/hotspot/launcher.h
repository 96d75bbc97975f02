// Parses the command line of the `java` launcher, to find the main class, jar or module, and the
// system properties. detect.c calls it. It keeps no state, so any thread may call it.
#pragma once

#include "base/vec.h"
#include "proc/environment.h"

// Gives the text of an @argfile, which the caller frees, or NULL.
typedef char *launcher_file_reader(void *context, const char *path);

// See process_main_name. `arguments` are those after the program's name.
char *launcher_main_name(const struct string_vec *arguments, launcher_file_reader *read_file,
			 void *context);
// See process_property. The setting that the JVM would read last wins.
char *launcher_property(const struct string_vec *arguments, const struct environment *environment,
			const char *name, launcher_file_reader *read_file, void *context);
