#include "agent/labels.h"

#include "agent/service_name.h"
#include "support/check.h"

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define POD "1a2b3c4d-0000-4111-8222-abcdefabcdef"

Test(labels, cgroup_paths_give_the_unit_the_container_and_the_pod)
{
	static const char *const cases[][4] = {
		{"0::/\n", "", "", ""},
		{"", "", "", ""},
		{"0::/system.slice/shop.service\n", "shop", "", ""},
		{"0::/system.slice/system-db.slice/db@main.service/payload\n", "db@main", "", ""},
		{"0::/user.slice/user-1000.slice/session-3.scope\n", "", "", ""},
		{"0::/user.slice/user-1000.slice/user@1000.service/app.slice/tty.scope\n", "", "",
		 ""},
		{"0::/user.slice/user-1.slice/user@1.service/app.slice/sync.service\n", "sync", "",
		 ""},
		{"0::/system.slice/docker-" ID ".scope\n", "", ID, ""},
		{"0::/machine.slice/libpod-" ID ".scope/container\n", "", ID, ""},
		{"0::/machine.slice/libpod-conmon-" ID ".scope\n", "", "", ""},
		{"3:cpu:/system.slice/other.service\n1:name=systemd:/system.slice/shop.service\n"
		 "2:memory:/system.slice/other.service\n",
		 "shop", "", ""},
		{"4:cpu,cpuacct:/kubepods/burstable/pod" POD "/" ID "\n0::/\n", "", ID, POD},
		{"0::/kubepods.slice/kubepods-burstable.slice/"
		 "kubepods-burstable-pod1a2b3c4d_0000_4111_"
		 "8222_abcdefabcdef.slice/cri-containerd-" ID ".scope\n",
		 "", ID, POD},
		{"0::/system.slice/containerd.service/kubepods-pod" POD ".slice:cri-containerd:" ID
		 "\n",
		 "", ID, POD},
		{"0::/docker/" ID "0\n", "", "", ""},
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct cgroup_names names = cgroup_names_parse(cases[i][0]);
		cr_expect_str_eq(format("%s|%s|%s", names.unit, names.container, names.pod),
				 format("%s|%s|%s", cases[i][1], cases[i][2], cases[i][3]));
	}
}

Test(labels, a_label_is_a_plain_key_and_any_value)
{
	assert_ok(labels_check("service.version=a=\"b\" c"));
	assert_ok(labels_check("host=other"));
	expect_error(labels_check("region"), "KEY=VALUE");
	expect_error(labels_check("region="), "KEY=VALUE");
	expect_error(labels_check("=eu"), "KEY=VALUE");
	expect_error(labels_check("a!=b"), "KEY=VALUE");
	expect_error(labels_check("pid=1"), "choose another key");
	expect_error(labels_check(format("a=%0300d", 1)), "at most");
}

Test(labels, resource_attributes_are_trimmed_and_decoded)
{
	static const char *const cases[][2] = {
		{"service.version=1.5", "1.5"},
		{"a=b, service.version = 1.5+7%2c%20x%zz% ,c", "1.5+7, x%zz%"},
		{"service.version=1,service.version=a=b,", "a=b"},
		{"service.version=", "none"},
		{"service.version", "none"},
		{"my.service.version=1,service.version2=1", "none"},
		{NULL, "none"},
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CLEANUP(free) char *value = resource_attribute_find(cases[i][0], "service.version");
		cr_expect_str_eq(value ?: "none", cases[i][1]);
	}
}

Test(labels, sources_of_the_service_are_checked)
{
	assert_ok(service_sources_check("Workload, main"));
	expect_error(service_sources_check("workload,jar"), "'jar' is not a source");
	expect_error(service_sources_check(""), "otel-property,otel-env");
}
