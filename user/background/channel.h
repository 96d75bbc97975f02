// Connects the commands to the process of a background recording. That process listens on an
// abstract Unix socket whose name holds the target's pid, so nothing is left when it is killed.
// Such a socket has no permissions, and both ends check the other's user instead. Any thread may
// call this module.
#pragma once

#include "base/error.h"
#include "base/vec.h"

#include <sys/socket.h>

// A request is one byte. The answer is a report, except for the last two requests.
enum channel_request {
	REQUEST_STATUS,
	REQUEST_DUMP,	   // the report comes with the profile
	REQUEST_STOP,	   // likewise, after sampling has ended
	REQUEST_DELIVERED, // the whole profile has been written somewhere
	REQUEST_FORGET,	   // the process ends
};

enum report_flag {
	REPORT_RUNNING = 1 << 0,
	REPORT_TARGET_GONE = 1 << 1,
	REPORT_FORBIDDEN = 1 << 2,   // the asker is not allowed, and the rest is empty
	REPORT_ONLY_AT_END = 1 << 3, // it has no profile while it runs
	REPORT_UNWRITTEN = 1 << 4,   // the files named at the start could not be written
};

struct channel_report {
	uint32_t version, flags;
	uint64_t sampled_ns, samples;
	uint64_t left_ns;	// until it stops, or until a stopped one is dropped; 0 for no limit
	uint64_t resolution_ns; // of the profile
	char title[256], events[256];
	char files[1024];   // that it has written last
	char problem[1024]; // why it ended early, or could not write a file
	// The view options that were given at the start. Each is a name, perhaps '=' and a value,
	// and a NUL. An empty option ends the list.
	char view[16384];
};

MUST_CHECK struct error *channel_listen(pid_t target, int *ret);

// A connection, and who is at its other end.
struct channel {
	int fd;
	pid_t target; // known only to the end that has connected
	struct ucred peer;
};

DEFINE_VEC(channels, struct channel)

// Its `fd` is -1 if nobody was waiting.
struct channel channel_accept(int listener);
// Connects to every process that listens for this target, or for any target if that is 0.
void channels_connect(pid_t target, struct channels *channels);
void channels_close(struct channels *channels);
#define cleanup_channels_close channels_close

// It never waits. `profile_fd` is a file that holds pprof, or -1.
void channel_send_report(int fd, const struct channel_report *report, int profile_fd);
// `*ret_profile_fd` is -1 if no profile came with it. All texts of the report are terminated.
MUST_CHECK struct error *channel_receive_report(int fd, struct channel_report *ret,
						int *ret_profile_fd);
