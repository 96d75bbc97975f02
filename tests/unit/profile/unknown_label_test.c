#include "profile/view/unknown_label.h"

#include "support/sketch.h"

static struct error *explain(const char *labels, const char *condition, const char *by)
{
	CLEANUP(profile_destroy) struct profile *profile = SKETCH({"a", 1}, {"b", 1, labels});
	return unknown_label_explain(profile, &(struct string_vec){&condition, !!condition}, by);
}

Test(unknown_label, names_the_labels_that_exist)
{
	const char *const conditions[] = {"zoen=a", "zoen!=a", "zoen=~a"};
	for (size_t i = 0; i < ARRAY_SIZE(conditions); i++)
		expect_error(explain("zone=a,thread=t", conditions[i], NULL), "pool, thread, zone");
	expect_error(explain("zone=a", "zone=a", "zoen"), "'zoen'");
	expect_error(explain(NULL, "zone=a", NULL), "no labels at all");
}

Test(unknown_label, is_silent_about_other_values_derived_pools_and_idleness)
{
	assert_ok(explain("zone=a", "zone=b", "zone"));
	assert_ok(explain("thread=t", "pool=t", NULL));
	assert_ok(explain("thread=t", "idle!=true", NULL));
}
