// Says in the application's own terms what a request was doing in one part of its time.
#include "base/escape.h"
#include "format/text/request_report.h"

const char *request_part_state(const struct request_part *part)
{
	switch (part->kind) {
	case PART_RUNNING:
		return state_name(STATE_RUNNING);
	case PART_RUNNABLE:
		return state_name(STATE_RUNNABLE);
	case PART_THROTTLED:
		return state_name(STATE_THROTTLED);
	case PART_WAIT:
		return state_name(part->state);
	case PART_PAUSE:
		return "pause";
	default:
		return "";
	}
}

// These two write nothing if there is no text or no frame.
static void write_between(const struct request_writer *writer, const char *before, const char *text,
			  const char *after)
{
	if (!text || !*text)
		return;
	fputs(before, writer->out);
	escape_terminal(writer->out, text);
	fputs(after, writer->out);
}

static void write_frame(const struct request_writer *writer, const char *before, uint32_t frame,
			const char *after)
{
	if (!frame)
		return;
	fputs(before, writer->out);
	text_write_caller(writer->report->profile, writer->view, frame, writer->out);
	fputs(after, writer->out);
}

static void write_wait(const struct request_writer *writer, const struct request_part *part,
		       const struct request_part *held)
{
	const struct profile *profile = writer->report->profile;
	const char *peer = profile_label(profile, part->labels, LABEL_PEER);
	const char *holder = profile_label(profile, held->labels, LABEL_HOLDER);
	if (part->state == STATE_SAFEPOINT) {
		fputs("stopped by the JVM", writer->out);
		return;
	}
	bool for_lock = holder || part->state == STATE_MONITOR;
	fputs(part->state == STATE_SLEEP ? "sleeping" : "waiting", writer->out);
	write_between(writer, " for ", for_lock ? "a lock" : peer, "");
	write_frame(writer, " in ", part->site.caller, "");
	if (!peer && part->state != STATE_MONITOR)
		write_frame(writer, " (", part->site.callee, ")");
	write_between(writer, ", held by thread \"", holder, "\"");
	if (holder)
		write_frame(writer, " in ", held->site.waker, "");
	if (profile_label(profile, part->labels, LABEL_PINNED))
		fputs(", pinned to its carrier", writer->out);
}

static void write_pause(const struct request_writer *writer, const struct pause *pause)
{
	const struct profile *profile = writer->report->profile;
	if (pause_is_slow_to_reach(pause)) {
		fputs("a slow safepoint, which waited for ", writer->out);
		text_write_late_thread(profile, writer->view, pause, writer->out);
		return;
	}
	fputs(pause_is_gc(profile, pause) ? "" : "a safepoint for ", writer->out);
	text_write_operation(profile, pause, writer->out);
}

void request_write_part(const struct request_writer *writer, const struct request_part *part,
			const struct request_part *held)
{
	FILE *out = writer->out;
	switch (part->kind) {
	case PART_RUNNING:
		fputs("computing", out);
		write_frame(writer, ", most of all in ", part->site.caller, "");
		break;
	case PART_RUNNABLE:
		fputs(state_awaits_carrier(writer->report->profile, part->labels)
			      ? "waiting for a carrier"
			      : "waiting for a CPU",
		      out);
		break;
	case PART_THROTTLED:
		fputs("held back by the CPU quota of its cgroup", out);
		write_between(writer, " (",
			      profile_label(writer->report->profile, part->labels, LABEL_CPU_QUOTA),
			      " CPUs)");
		break;
	case PART_WAIT:
		write_wait(writer, part, held);
		break;
	case PART_PAUSE:
		write_pause(writer, part->pause);
		break;
	case PART_UNSAMPLED:
		fputs("in waits that have no sample", out);
		break;
	case PART_UNFOLLOWED:
		fputs("on another thread, or in a queue", out);
		break;
	}
}

void request_write_cause(const struct request_writer *writer, const struct cause *cause)
{
	if (writer->report->table->several_services)
		write_between(writer, "", cause->service, ": ");
	request_write_part(writer, &cause->part, &cause->held);
}
