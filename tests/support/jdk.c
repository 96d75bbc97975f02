#include "support/jdk.h"

#include "base/file.h"
#include "base/vec.h"

#include <glob.h>

static VEC(struct jdk) jdks;

// Some builds have no `release` file, so their `java` is asked for its version.
static int read_version(const char *home)
{
	CLEANUP(free) char *release = file_try_read("%s/release", home);
	const char *key = release ? "JAVA_VERSION=\"" : "version \"";
	const char *version = strstr(release ?: run("%s/bin/java -version", home).err, key);
	if (!version)
		return 0;
	version += strlen(key);
	return (int)strtol(version + (strncmp(version, "1.", 2) == 0 ? 2 : 0), NULL, 10);
}

static void add_jdk(const char *home)
{
	int version = access(format("%s/bin/javac", home), X_OK) == 0 ? read_version(home) : 0;
	if (!version)
		return;
	VEC_FOREACH(jdk, &jdks)
		if (jdk->version == version)
			return;
	VEC_PUSH(&jdks, {format("%s", home), version});
}

static int compare_versions(const void *a, const void *b)
{
	return ((const struct jdk *)a)->version - ((const struct jdk *)b)->version;
}

const struct jdk *jdk_all(void)
{
	if (jdks.count)
		return jdks.items;
	char *listed = format("%s", getenv("JDKS") ?: "");
	for (char *home; (home = strsep(&listed, ": "));)
		if (*home)
			add_jdk(home);
	glob_t installed = {0};
	glob("/usr/lib/jvm/*", 0, NULL, &installed);
	for (size_t i = 0; i < installed.gl_pathc; i++)
		add_jdk(installed.gl_pathv[i]);
	globfree(&installed);
	VEC_SORT(&jdks, compare_versions);
	VEC_PUSH(&jdks, {0});
	return jdks.items;
}

const struct jdk *jdk_require(int version)
{
	const struct jdk *jdk = jdk_all();
	while (jdk->home && jdk->version != version)
		jdk++;
	if (!jdk->home)
		skip_test(format("no JDK %d: name its home in JDKS", version));
	return jdk;
}

const struct jdk *jdk_default(void)
{
	const struct jdk *jdk = jdk_all();
	if (!jdk->home)
		skip_test("no JDK: name its home in JDKS");
	while (jdk->version != 17 && jdk[1].home)
		jdk++;
	return jdk;
}

struct child jdk_start(const struct jdk *jdk, const char *arguments)
{
	struct child child = child_start("%s/bin/java -cp $EXAMPLES/java %s", jdk->home, arguments);
	child_await(&child, "ready");
	return child;
}

const struct jdk *jdk_stripped(const struct jdk *jdk)
{
	require_root();
	char *library =
		run_ok("find -L %s -path '*/server/libjvm.so' -print -quit | xargs realpath -z",
		       jdk->home);
	const char *home = temp_path("stripped");
	const char *launcher =
		temp_file(format("#!/bin/sh\nexec unshare --mount sh -c 'mount --bind %s/libjvm.so "
				 "%s && exec \"$@\"' - %s/bin/java \"$@\"\n",
				 home, library, jdk->home));
	run_ok("install -D %s stripped/bin/java && "
	       "strip -R .gnu_debuglink -R .note.gnu.build-id -o stripped/libjvm.so %s",
	       launcher, library);
	static struct jdk stripped;
	stripped = (struct jdk){home, jdk->version};
	return &stripped;
}
