// Writes the event `heap`, which has one sample for each class. The reader of a running JVM and the
// reader of heap dumps call it, on the thread that owns the profile.
#pragma once

#include "profile/model/profile.h"

// The parts of threads' allocation buffers that hold no object yet.
#define MARKER_UNUSED_BUFFERS "[unused allocation buffers]"

// Adds a sample that is like `sample` in its time, labels, count and weight, unless its count is 0.
// The class is spelled as the JVM does. NULL stands for MARKER_UNUSED_BUFFERS.
void histogram_add_class(struct profile *profile, const char *class_name, struct sample sample);
