// Tells what the samples of one event are worth under a view, and how far to trust them. Every
// output and analysis starts from a measure, on any thread.
//
// Outputs add up *amounts*, which are counts or weights, and take shares of `total`. Where samples
// are counted but their periods differ, amounts are weights, and `scale` turns them into counts.
#pragma once

#include "base/units.h"
#include "profile/view/view.h"

enum idle_policy {
	IDLE_AS_VIEWED, // hidden unless --idle: text, svg and html
	IDLE_KEPT	// data formats
};

struct measure {
	const struct profile *profile;
	uint32_t event;
	bool by_weight;	   // amounts are weights
	bool in_samples;   // values are numbers of samples; else they are in the event's unit
	double scale;	   // from an amount to a value
	uint32_t idle_key; // string id of the label that hides a sample, or 0

	uint64_t samples;	    // how many samples are shown
	uint64_t total;		    // their amount
	uint64_t weight;	    // their weight
	uint64_t broken, truncated; // amounts whose stacks do not reach the root
	uint64_t stackless;	    // the amount of [lost], [unsampled] and [uncounted]
	uint64_t hidden;	    // the amount that is idle and not shown
};

// `event` need not exist: a profile may have none.
struct measure measure_event(const struct profile *profile, const struct view *view, uint32_t event,
			     enum idle_policy policy);

// Returns the sample's amount, or 0 if the sample belongs to another event or is hidden.
uint64_t measure_amount(const struct measure *measure, const struct sample *sample);

// Returns the amount as a percentage of what is shown.
double measure_share(const struct measure *measure, uint64_t amount);
// Returns the percentage of whole stacks among the samples that have a stack.
double measure_whole_share(const struct measure *measure);
// Returns a text such as "1,234 samples", "1.25 s", "512 KiB" or "1,234 events".
struct quantity_text measure_format(const struct measure *measure, uint64_t amount);

// Returns the sum of the profile's losses.
uint64_t profile_lost(const struct profile *profile);
