#include "heap/path_tree.h"
#include "support/check.h"

static struct profile *write_tree(struct path_tree *tree, struct profile *profile)
{
	struct event event = event_from_descriptor(event_descriptor(EVENT_RETAINED));
	path_tree_write(tree, (struct sample){.event = profile_add_event(profile, &event)},
			profile);
	return profile;
}

static void add_object(struct path_tree *tree, uint32_t path, uint64_t bytes)
{
	tree->steps.items[path].objects++;
	tree->steps.items[path].bytes += bytes;
}

Test(path_tree, too_many_paths_are_merged_from_the_smallest_and_still_add_up)
{
	CLEANUP(profile_destroy) struct profile *profile = profile_create(RESOLUTION_NONE);
	CLEANUP(path_tree_clear) struct path_tree tree;
	path_tree_init(&tree, 1000000);
	uint32_t root = path_tree_extend(&tree, 0, profile_add_marker(profile, "[root]"), 0);
	const uint32_t count = PATH_TREE_MAX_SAMPLES + 10;
	for (uint32_t i = 1; i <= count; i++) {
		uint32_t frame = profile_add_frame(profile, &(struct frame){.line = i});
		add_object(&tree, path_tree_extend(&tree, root, frame, 0), i == count ? 4096 : 16);
	}
	write_tree(&tree, profile);
	cr_assert_eq(profile->samples.count, 2);
	cr_expect_eq(profile->samples.items[0].weight, 16 * (count - 1));
	cr_expect_eq(profile->samples.items[0].count, count - 1);
	cr_expect_eq(profile->samples.items[1].weight, 4096);
	expect_contains(profile->warnings.items[0], "less than 32 B");
}

Test(path_tree, a_path_ends_at_the_greatest_depth_and_says_so)
{
	CLEANUP(profile_destroy) struct profile *profile = profile_create(RESOLUTION_NONE);
	CLEANUP(path_tree_clear) struct path_tree tree;
	path_tree_init(&tree, 1000);
	for (uint32_t i = 0, path = 0; i < PATH_TREE_MAX_DEPTH + 4; i++) {
		path = path_tree_extend(&tree, path, profile_add_marker(profile, "[deep]"), 0);
		add_object(&tree, path, 8);
	}
	write_tree(&tree, profile);
	cr_assert_eq(profile->samples.count, PATH_TREE_MAX_DEPTH);
	cr_expect_eq(profile->samples.items[PATH_TREE_MAX_DEPTH - 1].count, 5);
	expect_contains(profile->warnings.items[0], "end early");
}
