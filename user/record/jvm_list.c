#include "record/jvm_list.h"

#include "base/alloc.h"
#include "base/text.h"
#include "proc/kubelet.h"
#include "runtime/hotspot/detect.h"
#include "runtime/hotspot/identity.h"

#include <pwd.h>

static struct listed_jvm describe(const struct process_status *process)
{
	struct cgroup_names ids = cgroup_names_of(process->pid);
	struct pod_names names = kubelet_names_of(&ids);
	struct jvm_identity identity;
	bool readable = !error_discard(jvm_identity_read(process->pid, &identity));
	const struct passwd *account = getpwuid(process->user.uid);
	const char *fallback =
		identity.command[0] ? text_basename(identity.command) : process->comm;
	return (struct listed_jvm){
		.pid = process->pid,
		.user = account ? xstrdup(account->pw_name) : xasprintf("%u", process->user.uid),
		.version = xstrdup(identity.version[0] ? identity.version : "?"),
		.main = process_main_name(process->pid) ?: xstrdup(fallback),
		.pod = names.pod[0] ? xasprintf("%s/%s", names.namespace, names.pod)
		       : ids.pod[0] ? xstrdup("?")
				    : NULL,
		.container = xstrdup(names.container),
		.readable = readable,
	};
}

void jvm_list_read(struct jvm_list *list)
{
	CLEANUP(vec_free) struct pid_vec pids = {0};
	process_list(&pids);
	VEC_FOREACH(pid, &pids) {
		struct process_status process;
		if (process_is_jvm(*pid) && !error_discard(process_read(*pid, &process)))
			VEC_PUSH(list, describe(&process));
	}
}

void jvm_list_clear(struct jvm_list *list)
{
	VEC_FOREACH(jvm, list) {
		free(jvm->user);
		free(jvm->version);
		free(jvm->main);
		free(jvm->pod);
		free(jvm->container);
	}
	VEC_FREE(list);
}
