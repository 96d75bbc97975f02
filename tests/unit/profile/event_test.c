#include "profile/model/event.h"

#include <criterion/criterion.h>

#include "profile/model/state.h"

Test(event, each_row_is_found_by_its_id_its_name_and_its_event)
{
	for (enum event_id id = 0; id < EVENT_ID_COUNT; id++) {
		const struct event_descriptor *row = event_descriptor(id);
		struct event event = event_from_descriptor(row);
		cr_expect_eq(row->id, id);
		cr_expect_eq(event_descriptor_named(row->name), row);
		cr_expect_eq(event_describe(&event), row);
		cr_expect_eq(event_holds_waits(&event), row->kind == EVENT_KIND_TIMED);
		cr_expect_eq(row->states != 0, row->kind == EVENT_KIND_TIMED);
	}
}

Test(event, probes_and_namesakes_in_another_unit_are_generic)
{
	cr_expect_eq(event_describe(&(struct event){"kprobe:vfs_read"})->id, EVENT_GENERIC);
	cr_expect_eq(event_describe(&(struct event){"lock", UNIT_EVENTS})->id, EVENT_GENERIC);
	cr_expect(event_has(&(struct event){"cycles:u"}, TRAIT_ON_CPU));
}

Test(event, aliases_count_only_where_a_user_types_them)
{
	cr_expect_eq(event_descriptor_parse("task-clock")->id, EVENT_CPU);
	cr_expect_eq(event_descriptor_named("task-clock")->id, EVENT_GENERIC);
}

Test(event, a_stand_in_serves_only_while_the_event_is_missing)
{
	CLEANUP(profile_destroy) struct profile *profile = profile_create(RESOLUTION_NONE);
	cr_expect_null(profile_find_event_or_stand_in(profile, EVENT_WALL));
	profile_add_event(profile, &(struct event){"offcpu", UNIT_NANOSECONDS, 0, true});
	cr_expect_str_eq(profile_find_event_or_stand_in(profile, EVENT_WALL)->name, "offcpu");
	cr_expect_null(profile_find_event_with(profile, TRAIT_ALL_TIME));
	profile_add_event(profile, &(struct event){"wall", UNIT_NANOSECONDS, 0, true});
	cr_expect_str_eq(profile_find_event_or_stand_in(profile, EVENT_WALL)->name, "wall");
	cr_expect_str_eq(profile_find_event_with(profile, TRAIT_ALL_TIME)->name, "wall");
}
