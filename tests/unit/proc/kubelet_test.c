#include "proc/kubelet.h"

#include "support/child.h"

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define OTHER_ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdee"
#define POD_UID "1a2b3c4d-0000-4111-8222-abcdefabcdef"

static const char *names_of(struct cgroup_names ids)
{
	CLEANUP(kubelet_logs_destroy) struct kubelet_logs *logs = kubelet_logs_read(temp_dir());
	struct pod_names names = kubelet_logs_find(logs, &ids);
	return format("%s|%s|%s", names.namespace, names.pod, names.container);
}

Test(kubelet, the_log_folders_give_the_three_names)
{
	struct cgroup_names ids = {.container = ID, .pod = POD_UID};
	cr_expect_str_eq(names_of(ids), "||");
	run_ok("mkdir -p pods/prod_shop.v2-0_" POD_UID " pods/lost+found pods/" POD_UID
	       " pods/a_b_ containers; cd containers; touch .log -- -.log a_b_c-0123456.log");
	cr_expect_str_eq(names_of(ids), "prod|shop.v2-0|");
	run_ok("cd containers; ln -s gone shop.v2-0_prod_my-app-" ID
	       ".log; ln -s gone shop.v2-0_prod_proxy-" OTHER_ID ".log");
	cr_expect_str_eq(names_of(ids), "prod|shop.v2-0|my-app");
	cr_expect_str_eq(names_of((struct cgroup_names){0}), "||");
	run_ok("rm -r pods"); // as when podLogsDir is elsewhere
	cr_expect_str_eq(names_of(ids), "prod|shop.v2-0|my-app");
}

Test(kubelet, a_link_that_was_cut_to_255_bytes_still_counts)
{
	const char *pod = format("%0200d", 1);
	run_ok("mkdir containers; touch containers/%.251s.log", format("%s_prod_app-" ID, pod));
	cr_expect_str_eq(names_of((struct cgroup_names){.container = ID}),
			 format("prod|%s|app", pod));
}

Test(kubelet, the_workload_is_the_pod_without_its_suffixes)
{
	static const char *const cases[][2] = {
		{"shop-7d9f8b6c54-x2lqz", "shop"},
		{"shop-api-5bd6c9d4f-zzzzz", "shop-api"},
		{"kafka-12", "kafka"},
		{"fluent-bit-8kq2w", "fluent-bit"},
		{"cache-2-8kq2w", "cache-2"},
		{"report-29310240-b7xpt", "report"},
		{"etcd-node-1", "etcd"},
		{"order-queue", "order-queue"},
		{"debug", "debug"},
		{"", ""},
		// Generated names that were cut to 63 characters.
		{"a-deployment-with-a-name-that-is-longer-than-most-are-7d9fx2lqz",
		 "a-deployment-with-a-name-that-is-longer-than-most-are"},
		{"a-deployment-with-a-name-of-forty-seven-letters-7d9f8b6c54x2lqz",
		 "a-deployment-with-a-name-of-forty-seven-letters"},
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CLEANUP(free) char *workload = kubelet_workload_of(cases[i][0], "node-1");
		cr_expect_str_eq(workload, cases[i][1]);
	}
}
