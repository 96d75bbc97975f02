// Holds back the samples of memory that counts only if it is still in use when the recording ends.
// BPF says which objects and blocks those are (bpf/abi/held.h), and this module keeps track of
// mappings itself. The dispatcher and the last window call it, on the capture thread.
#pragma once

#include "capture/events/trigger.h"
#include "capture/held_mappings.h"

struct held_sample {
	struct sample sample;
	uint32_t serial; // of its slot
};

// Zero-initialise it, and set `programs` and `triggers`.
struct held {
	struct programs *programs;
	const struct trigger_vec *triggers;

	VEC(struct held_sample) by_slot;
	struct held_mappings mappings;
};

// Sizes the maps for the events that hold samples. Call it before the programs load.
void held_choose(struct programs *programs, const struct trigger_vec *triggers);

// Takes the sample of a message with a ticket. Its ids must stay valid until the end.
void held_add(struct held *held, const struct sample_message *message, const struct sample *sample);
void held_unmap(struct held *held, const struct unmap_message *message);

// Adds the samples whose memory is still in use, with the losses, and says how far to trust them.
// A sample whose message was lost gets the Unix time `start_ns`.
void held_finish(struct held *held, struct profile *profile, uint64_t start_ns);
void held_clear(struct held *held);
