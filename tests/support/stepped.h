// Runs Java examples that start their work when they read a line, so that a recording holds all of
// the work.
#pragma once

#include "support/jdk.h"

// Like jdk_start.
struct child stepped_start(const struct jdk *jdk, const char *arguments);
// Starts a recording with these options, sends the example its line, and records until it prints
// `last_words`. Returns the collapsed profile.
char *stepped_record(const struct child *jvm, const char *options, const char *last_words);
