#include "profile/model/copy.h"
#include "support/sketch.h"

// Merges one profile for each value, up to a NULL.
static struct profile *merge(const char *key, const char *const *values)
{
	struct profile *all = profile_create(RESOLUTION_NONE);
	for (; *values; values++) {
		CLEANUP(profile_destroy) struct profile *part = SKETCH({"a", 1});
		profile_set_property(part, key, *values);
		profile_merge(all, part);
	}
	return all;
}

#define MERGE(key, ...) merge(key, (const char *[]){__VA_ARGS__, NULL})

Test(properties, a_merge_names_each_jvm_once_in_order_of_version)
{
	CLEANUP(profile_destroy)
	struct profile *all = MERGE(PROPERTY_JVM, "VM 25", "VM 8", "VM 17 and VM 25", "VM 8");
	cr_expect_str_eq(profile_property(all, PROPERTY_JVM), "VM 8 and VM 17 and VM 25");
}

Test(properties, too_many_jvms_leave_none_named)
{
	CLEANUP(profile_destroy)
	struct profile *all = MERGE(PROPERTY_JVM, "1", "2", "3", "4", "5", "6");
	cr_expect_null(profile_property(all, PROPERTY_JVM));
}

Test(properties, a_property_that_differs_stays_out_of_later_merges)
{
	CLEANUP(profile_destroy) struct profile *same = MERGE(PROPERTY_HOST, "a", "a");
	cr_expect_str_eq(profile_property(same, PROPERTY_HOST), "a");
	CLEANUP(profile_destroy) struct profile *mixed = MERGE(PROPERTY_HOST, "a", "b", "a");
	cr_expect_null(profile_property(mixed, PROPERTY_HOST));
	profile_merge(same, mixed);
	cr_expect_null(profile_property(same, PROPERTY_HOST));
}
