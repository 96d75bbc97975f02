#include "runtime/hotspot/map_request.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/worker.h"
#include "runtime/hotspot/attach.h"

#include <string.h>

#define ATTACH_TIMEOUT_NS (10 * NS_PER_S)

struct map_request {
	struct job job;
	struct worker *worker;
	pid_t pid;
	struct error *failure;
};

static void attach(struct job *job)
{
	struct map_request *request = (struct map_request *)job;
	CLEANUP(free) char *reply = NULL;
	struct error *err =
		attach_jcmd(request->pid, "Compiler.perfmap", ATTACH_TIMEOUT_NS, &reply);
	if (strstr(err ? err->message : reply, "Unknown diagnostic command")) {
		error_destroy(err);
		err = error_hint(error_create("only JDK 17 and later can do that"),
				 "leave out `--java perfmap`: Smolder reads older JVMs by itself");
	}
	if (err)
		request->failure =
			error_wrap(err, "cannot have pid %d write its perf map", request->pid);
}

struct error *map_request_start(pid_t pid, struct map_request **ret)
{
	struct worker *worker;
	struct error *err = worker_create("attach", 1, &worker);
	if (err)
		return err;
	*ret = xmemdup(&(struct map_request){{attach}, worker, pid}, sizeof(**ret));
	if (!worker_submit(worker, &(*ret)->job))
		abort();
	return NULL;
}

bool map_request_finish(struct map_request **request, bool wait, struct error **ret_failure)
{
	if (!worker_take((*request)->worker, wait ? UINT64_MAX : 0))
		return false;
	*ret_failure = (*request)->failure;
	worker_destroy((*request)->worker);
	free(TAKE(*request));
	return true;
}
