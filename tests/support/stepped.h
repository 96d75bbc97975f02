// Java examples that do their work when they get a line, so that a recording holds all of it.
#pragma once

#include "support/jdk.h"

// Like jdk_start.
struct child stepped_start(const struct jdk *jdk, const char *arguments);
// Records the example with these options from its line until it prints `last_words`, and returns
// the collapsed profile.
char *stepped_record(const struct child *jvm, const char *options, const char *last_words);
