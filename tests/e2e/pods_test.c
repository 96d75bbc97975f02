// Tests processes in cgroups and log folders that are laid out as the kubelet does it. Each test
// has its own pid namespace and its own /var/log.
#include "support/agent.h"
#include "support/await.h"
#include "support/janitor.h"
#include "support/jdk.h"

#include <sched.h>
#include <sys/mount.h>

#define SHOP_POD "shop-7d9f8b6c54-x2lqz"

struct container {
	const char *namespace, *pod, *name;
	unsigned number; // gives the ids
};

static const char *cgroup_prefix;

static void make_node(void)
{
	require_root();
	char *cgroups = run("findmnt -nft cgroup2 -o TARGET | tr -d '\\n'").out;
	if (!*cgroups)
		skip_test("cgroup v2 is not mounted");
	cgroup_prefix = format("%s/smolder-test-%d", cgroups, getpid());
	cr_assert_eq(unshare(CLONE_NEWNS), 0);
	cr_assert_eq(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL), 0);
	cr_assert_eq(mount("logs", "/var/log", "tmpfs", 0, NULL), 0);
}

static void link_log(struct container container)
{
	run_ok("mkdir -p /var/log/containers; ln -s 0.log /var/log/containers/%s_%s_%s-%064x.log",
	       container.pod, container.namespace, container.name, container.number);
}

// Returns once the command has printed "ready".
static struct child start_in(struct container container, const char *command)
{
	const char *cgroup = format("%s-pod%08x_0000_4111_8222_abcdefabcdef.slice:"
				    "cri-containerd:%064x",
				    cgroup_prefix, container.number, container.number);
	run_ok("mkdir -p %s /var/log/pods/%s_%s_%08x-0000-4111-8222-abcdefabcdef/%s", cgroup,
	       container.namespace, container.pod, container.number, container.name);
	janitor_add_cgroup(cgroup);
	struct child child = sandbox_start(
		"sh %s",
		temp_file(format("echo 0 >%s/cgroup.procs; exec env %s", cgroup, command)));
	child_await(&child, "ready");
	return child;
}

static const char *java(const char *options)
{
	return format("%s/bin/java -Xmx64m %s -cp $EXAMPLES/java Burn 600 20", jdk_default()->home,
		      options);
}

static const char *labels_where(const char *condition)
{
	return run("smolder query --store store --labels --where %s", condition).out;
}

Test(pods, an_agent_gives_the_names_of_pods_services_and_versions)
{
	make_node();
	struct container shop = {"prod", SHOP_POD, "app", 1};
	start_in(shop, format("OTEL_RESOURCE_ATTRIBUTES=team=web,service.version=1.5%%2B7 %s",
			      java("-Dspring.application.name=cart -Dpassword=hunter2")));
	struct agent agent = agent_start("-e cpu -F 199 --service-from workload");
	// The kubelet links a container's log only once it runs.
	AWAIT(strstr(labels_where("service=shop"), "pod_name=" SHOP_POD), "the pod has no name");
	link_log(shop);
	AWAIT(*labels_where("container_name=app"), "the container has no name");
	agent_stop(&agent);
	const char *labels = labels_where("container_name=app");
	static const char *const expected[] = {"namespace=prod\n", ("pod_name=" SHOP_POD "\n"),
					       "service=shop\n", "version=1.5+7\n",
					       "pod=00000001-0000-4111-8222-abcdefabcdef\n"};
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++)
		expect_contains(labels, format("100.0%%  %s", expected[i]));
	expect_lacks(labels, "team");
	expect_lacks(labels, "hunter2");

	static const char *const orders[][2] = {
		{"", "Burn"},
		{"--service-from otel-property,otel-env,otel-resource,spring,workload", "cart"},
		{"--service-from unit", "java"}};
	for (size_t i = 0; i < ARRAY_SIZE(orders); i++) {
		run_ok("rm -r store");
		agent = agent_start("-e cpu -F 199 --pod " SHOP_POD " %s", orders[i][0]);
		AWAIT(*(labels = labels_where("container_name=app")), "the pod has no samples");
		agent_stop(&agent);
		expect_contains(labels, format("100.0%%  service=%s\n", orders[i][1]));
	}
}

static struct outcome smolder_on_node(const char *arguments)
{
	struct child child = sandbox_start("smolder %s", arguments);
	return child_wait(&child);
}

Test(pods, ps_shows_them_and_each_is_a_target)
{
	make_node();
	expect_contains(smolder_on_node("-d 1 --pod db-0").err, "no pods in /var/log/pods");
	struct container shop = {"prod", SHOP_POD, "app", 1};
	start_in(shop, java(""));
	link_log(shop);
	const char *burn = "sh -c 'echo ready; exec $EXAMPLES/burn 600'";
	start_in((struct container){"prod", "db-0", "db", 2}, "sh -c 'echo ready; exec sleep 600'");
	start_in((struct container){"staging", "db-0", "db", 3}, burn);

	const char *list = smolder_on_node("ps").out;
	expect_contains(list, " MAIN  POD                         CONTAINER\n");
	expect_contains(list, " Burn  prod/" SHOP_POD "  app\n");

	const char *record = "-d 1 -F 499 -o collapsed --by process --pod";
	const char *stacks = smolder_on_node(format("%s staging/db-0", record)).out;
	expect_contains(stacks, "burn");
	expect_lacks(stacks, "java");
	expect_lacks(smolder_on_node(format("%s prod/db-0", record)).out, "burn");

	struct outcome ambiguous = smolder_on_node("-d 1 --pod db-0");
	cr_expect_eq(ambiguous.status, 2);
	expect_contains(ambiguous.err, "staging/db-0");
	expect_contains(smolder_on_node("-d 1 --pod shop").err, "--pod prod/" SHOP_POD);
	expect_contains(smolder_on_node("-d 1 --pod cart").err, "no pod on this node");
	expect_contains(smolder_on_node("-d 1 -a --pod db-0").err, "beside --pod");
}
