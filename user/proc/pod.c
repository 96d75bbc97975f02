#include "proc/pod.h"

#include "base/text.h"
#include "proc/kubelet.h"

static bool is_named(const struct pod_names *names, const char *name)
{
	size_t length = strlen(names->namespace);
	if (text_starts_with(name, names->namespace) && name[length] == '/')
		name += length + 1;
	return names->pod[0] && text_equals(names->pod, name);
}

static struct error *explain_missing(const struct kubelet_logs *logs, const char *name)
{
	if (!kubelet_logs_entry(logs, 0))
		return error_hint(error_create("--pod finds no pods in /var/log/pods"),
				  "run Smolder as root on the pod's node, or mount that folder");
	struct error *err = error_create("no pod on this node is called '%s'", name);
	const struct pod_names *names;
	for (size_t i = 0; (names = kubelet_logs_entry(logs, i)); i++)
		if (text_starts_with(names->pod, text_basename(name)))
			return error_hint(err, "give a whole name, such as --pod %s/%s",
					  names->namespace, names->pod);
	return error_hint(err,
			  "`smolder ps` lists the pods with JVMs, and `kubectl get pod -o wide` "
			  "gives a pod's node");
}

struct error *pod_check(const char *name)
{
	CLEANUP(kubelet_logs_destroy) struct kubelet_logs *logs = kubelet_logs_read(NULL);
	const struct pod_names *found = NULL, *names;
	for (size_t i = 0; (names = kubelet_logs_entry(logs, i)); i++) {
		if (!is_named(names, name))
			continue;
		if (found && !text_equals(found->namespace, names->namespace))
			return error_hint(error_usage("several namespaces have a pod '%s'", name),
					  "choose one, such as %s/%s or %s/%s", found->namespace,
					  name, names->namespace, name);
		found = names;
	}
	return found ? NULL : explain_missing(logs, name);
}

void pod_list_processes(const char *name, struct pid_vec *pids)
{
	CLEANUP(vec_free) struct pid_vec visible = {0};
	process_list(&visible);
	CLEANUP(kubelet_logs_destroy) struct kubelet_logs *logs = kubelet_logs_read(NULL);
	VEC_FOREACH(pid, &visible) {
		struct cgroup_names ids = cgroup_names_of(*pid);
		struct pod_names names = kubelet_logs_find(logs, &ids);
		if (is_named(&names, name))
			VEC_PUSH(pids, *pid);
	}
}
