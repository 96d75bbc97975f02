#include "runtime/hotspot/flight.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/file.h"
#include "proc/process.h"
#include "runtime/hotspot/attach.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/random.h>

// Flight Recorder takes seconds to start in a JVM that is short of CPU.
#define COMMAND_TIMEOUT_NS (60 * NS_PER_S)
#define CHECK_INTERVAL_US 50000
#define EXIT_CHECKS 10
#define MAX_RECORDING_BYTES (2ULL << 30)

// The settings record only samples, and no environment variables or command lines.
static const char settings_format[] =
	"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
	"<configuration version=\"2.0\" label=\"Smolder\">\n"
	"<event name=\"jdk.ExecutionSample\"><setting name=\"enabled\">true</setting>"
	"<setting name=\"period\">%" PRIu64 " ms</setting></event>\n"
	"<event name=\"jdk.ActiveSetting\"><setting name=\"enabled\">true</setting></event>\n"
	"</configuration>\n";

struct flight {
	struct process_status jvm;
	char name[32];	 // of the recording
	char *file_name; // in the JVM's /tmp
	int tmp_fd, file_fd;
	bool running;
};

// We make the recording's file too, so that we can read it whatever becomes of the JVM's /tmp.
static struct error *create_file(const struct flight *flight, const char *name, int *ret_fd)
{
	const struct user *owner = &flight->jvm.user;
	*ret_fd = openat(flight->tmp_fd, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (*ret_fd < 0 || (geteuid() != owner->uid && fchown(*ret_fd, owner->uid, owner->gid) < 0))
		return error_hint(error_errno(errno, "cannot create /tmp/%s for the JVM", name),
				  "its /tmp must be writable");
	return NULL;
}

static struct error *run(const struct flight *flight, char *command, char **ret_reply)
{
	struct error *err = attach_jcmd(flight->jvm.pid, command, COMMAND_TIMEOUT_NS, ret_reply);
	free(command);
	return err;
}

// A JVM closes its attach socket a moment before it is gone.
static bool is_exiting(const struct flight *flight)
{
	for (int check = 0; check < EXIT_CHECKS && !flight_jvm_has_exited(flight); check++)
		usleep(CHECK_INTERVAL_US);
	return flight_jvm_has_exited(flight);
}

static struct error *begin(struct flight *flight, const struct flight_options *options,
			   const char *settings_name)
{
	// Flight Recorder's default is 64 frames, which can be changed only before its first use.
	if (!process_has_thread(flight->jvm.pid, "JFR Recorder Th"))
		error_discard(run(flight,
				  xasprintf("JFR.configure stackdepth=%u", options->max_depth),
				  NULL));

	CLEANUP(free) char *reply = NULL;
	struct error *err = run(
		flight,
		xasprintf("JFR.start name=%s settings=/tmp/%s filename=/tmp/%s duration=%" PRIu64
			  "s dumponexit=true",
			  flight->name, settings_name, flight->file_name, options->limit_s),
		&reply);
	if (!err && !strstr(reply, "Started recording"))
		err = error_create("JVM %d answered '%.*s'", flight->jvm.pid,
				   (int)strcspn(reply, "\n"), reply);
	if (err && is_exiting(flight)) {
		error_destroy(err);
		return error_hint(error_create("JVM %d exited before Flight Recorder had started",
					       flight->jvm.pid),
				  "Flight Recorder needs about a second to start; `sudo smolder -e "
				  "cpu` records from "
				  "the first moment");
	}
	if (err && !err->hint)
		return error_hint(
			err, "Flight Recorder needs JDK 8u262 or later, with the module jdk.jfr; "
			     "`sudo smolder -e cpu` does without it");
	flight->running = !err;
	return err;
}

struct error *flight_start(pid_t pid, const struct flight_options *options, struct flight **ret)
{
	// This waits for a JVM that is starting, and rules out a process that is not a JVM before
	// any file is made.
	struct error *err = attach_jcmd(pid, "VM.uptime", COMMAND_TIMEOUT_NS, NULL);
	if (err)
		return err;
	CLEANUP(flight_destroy) struct flight *flight = xcalloc(1, sizeof(*flight));
	flight->file_fd = -1;
	flight->tmp_fd = process_open_tmp(pid);
	uint64_t id = 0;
	if (flight->tmp_fd < 0 || getrandom(&id, sizeof(id), 0) < 0)
		return error_errno(errno, "cannot prepare a file in the /tmp of process %d", pid);
	snprintf(flight->name, sizeof(flight->name), "smolder-%016" PRIx64, id);
	flight->file_name = xasprintf("%s.jfr", flight->name);

	CLEANUP(free) char *settings_name = xasprintf("%s.jfc", flight->name);
	CLEANUP(close) int settings_fd = -1;
	err = process_read(pid, &flight->jvm);
	err = err ?: create_file(flight, flight->file_name, &flight->file_fd);
	err = err ?: create_file(flight, settings_name, &settings_fd);
	if (!err && dprintf(settings_fd, settings_format, options->interval_ms) < 0)
		err = error_errno(errno, "cannot write /tmp/%s for the JVM", settings_name);
	err = err ?: begin(flight, options, settings_name);
	unlinkat(flight->tmp_fd, settings_name, 0);
	if (err)
		return err;
	*ret = TAKE(flight);
	return NULL;
}

bool flight_jvm_has_exited(const struct flight *flight)
{
	struct process_status now;
	return error_discard(process_read(flight->jvm.pid, &now)) || now.state == 'Z' ||
	       now.start_ticks != flight->jvm.start_ticks;
}

// The JVM may be stopping it too, at its limit or at exit; the file is whole once it is not listed.
static struct error *stop(struct flight *flight)
{
	flight->running = false;
	if (flight_jvm_has_exited(flight))
		return NULL;
	uint64_t deadline_ns = clock_monotonic_ns() + COMMAND_TIMEOUT_NS;
	error_discard(run(flight, xasprintf("JFR.stop name=%s", flight->name), NULL));
	while (!flight_jvm_has_exited(flight)) {
		CLEANUP(free) char *list = NULL;
		struct error *err = run(flight, xstrdup("JFR.check"), &list);
		if (!err && !strstr(list, flight->name))
			break;
		if (clock_monotonic_ns() > deadline_ns)
			return err
				       ?: error_create("JVM %d did not end the recording",
						       flight->jvm.pid);
		error_discard(err);
		usleep(CHECK_INTERVAL_US);
	}
	return NULL;
}

struct error *flight_finish(struct flight *flight, char **ret, size_t *ret_size)
{
	struct error *err =
		stop(flight) ?: file_read_fd(flight->file_fd, MAX_RECORDING_BYTES, ret, ret_size);
	if (err || *ret_size)
		return err;
	return error_hint(error_create("JVM %d wrote no recording", flight->jvm.pid),
			  "a JVM that is killed or crashes loses its recording, and so does a JVM "
			  "whose /tmp is full");
}

void flight_destroy(struct flight *flight)
{
	if (!flight)
		return;
	if (flight->running)
		error_discard(stop(flight));
	if (flight->file_fd >= 0)
		unlinkat(flight->tmp_fd, flight->file_name, 0);
	cleanup_close(&flight->file_fd);
	cleanup_close(&flight->tmp_fd);
	free(flight->file_name);
	free(flight);
}
