#include "capture/kernel/checks.h"

#include "support/check.h"

Test(kernel, releases_that_can_freeze_are_refused)
{
	const char *releases[] = {"5.19.17", "6.0.0-rc1", "6.1.35", "6.2.16-arch1", "6.3.9"};
	for (size_t i = 0; i < ARRAY_SIZE(releases); i++)
		expect_error(kernel_check_version(releases[i], "#1 SMP", NULL),
			     "--allow-unsafe-kernel");
}

Test(kernel, their_neighbours_are_accepted)
{
	const char *releases[] = {"5.18.19", "6.1.36", "6.3.10", "6.4", "6.12.1", "7.0.0", "odd"};
	for (size_t i = 0; i < ARRAY_SIZE(releases); i++)
		assert_ok(kernel_check_version(releases[i], "#1 SMP", NULL));
}

Test(kernel, debian_gives_its_real_version_elsewhere)
{
	assert_ok(kernel_check_version(
		"6.1.0-59-amd64", "#1 SMP PREEMPT_DYNAMIC Debian 6.1.195-1 (2026-11-01)", NULL));
	expect_error(kernel_check_version("6.1.0-9-amd64",
					  "#1 SMP PREEMPT_DYNAMIC Debian 6.1.27-1 (2023-05-08)",
					  NULL),
		     "6.1.27");
}

Test(kernel, so_does_ubuntu)
{
	assert_ok(kernel_check_version("6.1.0-1036-oem", "#36-Ubuntu SMP",
				       "Ubuntu 6.1.0-1036.36-oem 6.1.77\n"));
	expect_error(kernel_check_version("6.2.0-39-generic", "#40-Ubuntu SMP",
					  "Ubuntu 6.2.0-39.40-generic 6.2.16\n"),
		     "6.2.16");
}

Test(kernel, a_backport_of_the_faulty_check_is_noticed)
{
	const char *global = "0000000000000000 T find_vmap_area\n";
	expect_error(kernel_check_backports_in("5.14.0-284.el9.x86_64", global), "d319f344561d");
	assert_ok(kernel_check_backports_in("5.14.0-70.el9.x86_64", "0 t find_vmap_area\n"));
	assert_ok(kernel_check_backports_in("6.8.0", global));
}
