#include "heap/histogram.h"

#include "profile/model/spelling.h"

void histogram_add_class(struct profile *profile, const char *class_name, struct sample sample)
{
	if (!sample.count)
		return;
	CLEANUP(free) char *name = class_name ? spelling_class(class_name) : NULL;
	struct frame_text text = {name, .kind = FRAME_CLASS};
	uint32_t frame = name ? profile_add_frame_text(profile, &text)
			      : profile_add_marker(profile, MARKER_UNUSED_BUFFERS);
	struct event event = event_from_descriptor(event_descriptor(EVENT_HEAP));
	sample.event = profile_add_event(profile, &event);
	sample.stack = profile_add_stack(profile, &frame, 1);
	profile_add_sample(profile, sample);
}
