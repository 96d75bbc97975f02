// Records the hits of a tracepoint (trace:CATEGORY:NAME, CATEGORY:NAME) and calls of a kernel
// function (kprobe:FUNCTION).

#include "base/alloc.h"
#include "base/file.h"
#include "base/text.h"
#include "capture/events/encoding.h"
#include "capture/events/uprobes.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>

#define TRACE "trace:"
#define KPROBE "kprobe:"
#define WORD "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

static const struct event hit_event = {.unit = UNIT_EVENTS, .period = 1};

static uint64_t kernel_cookie(const struct trigger *trigger)
{
	return probe_cookie_bits(trigger, (union probe_cookie){.kind = PROBE_KERNEL});
}

// If tracefs is not mounted, this makes a detached mount, which goes away with its last descriptor.
static int open_tracepoints(void)
{
	const int flags = O_PATH | O_DIRECTORY | O_CLOEXEC;
	int fd = open("/sys/kernel/tracing/events", flags);
	if (fd >= 0)
		return fd;
	CLEANUP(close) int context = fsopen("tracefs", FSOPEN_CLOEXEC);
	if (context < 0 || fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
		return -1;
	CLEANUP(close) int root = fsmount(context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
	return root < 0 ? -1 : openat(root, "events", flags);
}

static bool is_tracepoint_name(const char *name)
{
	const char *colon = name + strspn(name, WORD);
	return colon > name && colon[0] == ':' && colon[1] && !colon[1 + strspn(colon + 1, WORD)];
}

bool tracepoint_is_named(const char *event)
{
	return text_starts_with(event, TRACE) || is_tracepoint_name(event);
}

struct error *tracepoint_find(const char *event, uint64_t *ret_id)
{
	const char *name = event + (text_starts_with(event, TRACE) ? strlen(TRACE) : 0);
	// async-profiler also accepts the number of a tracepoint.
	if (*name && !name[strspn(name, "0123456789")]) {
		*ret_id = strtoull(name, NULL, 10);
		return NULL;
	}
	if (!is_tracepoint_name(name))
		return error_hint(
			error_usage("'%s' names no tracepoint", event),
			"write trace:CATEGORY:NAME, as in trace:syscalls:sys_enter_write");
	CLEANUP(close) int events = open_tracepoints();
	if (events < 0)
		return error_hint(
			error_errno(errno, "cannot record '%s': cannot open tracefs", event),
			"tracepoints need CONFIG_FTRACE, and either CAP_SYS_ADMIN or tracefs "
			"mounted at "
			"/sys/kernel/tracing");
	CLEANUP(free) char *path = xasprintf("%s/id", name), *id = NULL;
	*strchr(path, ':') = '/';
	CLEANUP(close) int fd = openat(events, path, O_RDONLY | O_CLOEXEC);
	if (fd < 0 || error_discard(file_read_fd(fd, 64, &id, NULL)))
		return error_hint(error_create("this kernel has no tracepoint '%s'", name),
				  "`perf list tracepoint` lists those that it has");
	*ret_id = strtoull(id, NULL, 10);
	return NULL;
}

static bool recognise_tracepoint(const char *name, struct event *event,
				 UNUSED const char **canonical_name)
{
	*event = hit_event;
	return tracepoint_is_named(name);
}

static void list_tracepoint(struct event_listing_vec *listings)
{
	bool has_them = access("/sys/bus/event_source/devices/tracepoint", F_OK) == 0;
	VEC_PUSH(listings,
		 {TRACE "CATEGORY:NAME", "hits of a tracepoint: trace:syscalls:sys_enter_write",
		  has_them ? NULL : "this kernel has no tracepoints (CONFIG_EVENT_TRACING)"});
}

static struct error *choose_tracepoint(struct trigger *trigger,
				       UNUSED const struct trigger_vec *all,
				       struct programs *programs)
{
	uint64_t *id = trigger->state = xcalloc(1, sizeof(*id));
	return tracepoint_find(trigger->event.name, id)
		       ?: probe_choose(trigger, NULL, programs->progs.on_tracepoint);
}

static struct error *attach_tracepoint(struct trigger *trigger, struct programs *programs)
{
	struct bpf_program *program = programs->progs.on_tracepoint;
	uint64_t cookie = kernel_cookie(trigger);
	struct error *err = relays_substitute(&trigger->relays, programs, &program, &cookie);
	if (err)
		return err;
	// The program runs on every CPU, whichever the event is opened for.
	struct perf_event_attr attr = {.type = PERF_TYPE_TRACEPOINT,
				       .config = *(uint64_t *)trigger->state};
	CLEANUP(close) int fd = perf_event_open_one(&attr, -1, sched_getcpu());
	LIBBPF_OPTS(bpf_perf_event_opts, options, .bpf_cookie = cookie);
	struct bpf_link *link =
		fd < 0 ? NULL : bpf_program__attach_perf_event_opts(program, fd, &options);
	if (!link)
		return error_errno(errno, "the kernel refused the tracepoint");
	fd = -1; // the link owns it
	VEC_PUSH(&trigger->links, link);
	return NULL;
}

const struct event_source tracepoint_source = {
	.recognise = recognise_tracepoint,
	.list = list_tracepoint,
	.choose = choose_tracepoint,
	.attach = attach_tracepoint,
};

static bool recognise_kprobe(const char *name, struct event *event,
			     UNUSED const char **canonical_name)
{
	*event = hit_event;
	return text_starts_with(name, KPROBE);
}

static void list_kprobe(struct event_listing_vec *listings)
{
	VEC_PUSH(listings,
		 {KPROBE "FUNCTION", "calls of a kernel function", probe_obstacle("kprobe")});
}

static struct error *choose_kprobe(struct trigger *trigger, UNUSED const struct trigger_vec *all,
				   struct programs *programs)
{
	return probe_choose(trigger, "kprobe", programs->progs.on_probe);
}

static struct error *attach_kprobe(struct trigger *trigger, struct programs *programs)
{
	const char *function = trigger->event.name + strlen(KPROBE);
	struct bpf_program *program = programs->progs.on_probe;
	uint64_t cookie = kernel_cookie(trigger);
	struct error *err = relays_substitute(&trigger->relays, programs, &program, &cookie);
	if (err)
		return err;
	LIBBPF_OPTS(bpf_kprobe_opts, options, .bpf_cookie = cookie);
	struct bpf_link *link = bpf_program__attach_kprobe_opts(program, function, &options);
	if (!link)
		return error_hint(
			error_errno(errno, "cannot probe the kernel function '%s'", function),
			"/proc/kallsyms lists the functions; one that was inlined is not among "
			"them");
	VEC_PUSH(&trigger->links, link);
	return NULL;
}

const struct event_source kprobe_source = {
	.recognise = recognise_kprobe,
	.list = list_kprobe,
	.choose = choose_kprobe,
	.attach = attach_kprobe,
};
