// Measures how much a method, or a whole service, grew with a deploy, and how much of that has
// another explanation. regression.c calls it, on the thread that judges.
//
// The gate of `smolder diff` knows only the noise of sampling. In production, processes and minutes
// differ far more than that, and a new version renames and moves code that costs the same.
#pragma once

#include "query/regression/leaves.h"

// All fields are percentages. If work is measured in requests, they are of the old version's cost
// for the same work. If it is measured in CPU time, they are of each version's own CPU time.
struct growth {
	double before, after; // of the stacks that hold the method

	// The other fields are about the leaves that the method reaches, whichever method calls
	// them.
	double new_work;       // the growth of those leaves
	double noise;	       // what the differences between processes and minutes can explain
	double beyond_typical; // their growth, less that of the median leaf
	double beyond_mix;     // their growth, less what more calls of the method would explain
	double per_process;    // the growth of their CPU time in a process, whatever the work
};

// `method` is a frame's name, or NULL for all samples. Both versions must have work.
struct growth growth_measure(const struct warm_samples *samples, const struct leaves *leaves,
			     const char *method);
