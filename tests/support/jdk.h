// The JDKs that tests run on: those in $JDKS (home folders, separated by ':' or spaces) and those
// under /usr/lib/jvm, one for each major version.
#pragma once

#include "support/child.h"

struct jdk {
	const char *home;
	int version; // 8, 11, 17...
};

// Oldest first, up to one without a home.
const struct jdk *jdk_all(void);
// Skips the test if this version is missing.
const struct jdk *jdk_require(int version);
// 17 where there is one, else the newest.
const struct jdk *jdk_default(void);

// The same JDK, whose `bin/java` sees a libjvm without symbols. It requires root.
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
