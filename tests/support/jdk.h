// Finds the JDKs that tests run on, one for each major version. It looks in $JDKS (home folders,
// separated by ':' or spaces) and under /usr/lib/jvm.
#pragma once

#include "support/child.h"

struct jdk {
	const char *home;
	int version; // 8, 11, 17...
};

// Returns the JDKs, oldest first. The list ends with an entry that has no home.
const struct jdk *jdk_all(void);
// Skips the test if this version is missing.
const struct jdk *jdk_require(int version);
// Returns JDK 17 if it is there, and otherwise the newest JDK.
const struct jdk *jdk_default(void);

// Returns the same JDK, but with a `bin/java` that sees a libjvm without symbols. It requires root.
const struct jdk *jdk_stripped(const struct jdk *jdk);

// Runs `java` with the Java examples on its class path, and waits until it prints "ready".
struct child jdk_start(const struct jdk *jdk, const char *arguments);

// Defines a test for each supported JDK: JDK_TEST(suite, name) { ... jdk->home ... }
#define JDK_TEST(suite, name) \
	static void suite##_##name(const struct jdk *jdk); \
	JDK_TEST_ON(suite, name, 8) \
	JDK_TEST_ON(suite, name, 11) \
	JDK_TEST_ON(suite, name, 17) \
	JDK_TEST_ON(suite, name, 21) \
	JDK_TEST_ON(suite, name, 25) \
	static void suite##_##name(const struct jdk *jdk)

#define JDK_TEST_ON(suite, name, version) \
	Test(suite, name##_on_##version) \
	{ \
		suite##_##name(jdk_require(version)); \
	}
