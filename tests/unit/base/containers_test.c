#include "base/intern.h"
#include "base/map.h"
#include "support/check.h"

Test(map, agrees_with_an_array_under_random_inserts_and_removals)
{
	CLEANUP(map_clear) struct map map = {0};
	uint64_t model[500] = {0}, seed = 1;
	for (uint64_t step = 1; step < 20000; step++) {
		uint64_t key = random_below(&seed, ARRAY_SIZE(model));
		const union map_value *value = map_find(&map, key << 12);
		cr_assert_eq(value ? value->number : 0, model[key]);
		if (random_below(&seed, 2)) {
			map_insert(&map, key << 12)->number = model[key] = step;
		} else {
			cr_assert_eq(map_remove(&map, key << 12), model[key] != 0);
			model[key] = 0;
		}
	}
	size_t visited = 0;
	MAP_FOREACH(entry, &map)
		visited += entry->value.number == model[entry->key >> 12];
	cr_expect_eq(visited, map.count);
}

Test(intern, ids_are_dense_and_items_never_move)
{
	CLEANUP(intern_clear) struct intern set = {0};
	const char *first = intern_string(&set, "first");
	for (uint32_t i = 1; i < 5000; i++)
		cr_assert_eq(intern_add(&set, &i, sizeof(i)), i);
	cr_expect_eq(intern_string(&set, "first"), first);
	uint32_t id = 0;
	cr_expect(intern_find(&set, &(uint32_t){77}, sizeof(uint32_t), &id) && id == 77);
	cr_expect_not(intern_find(&set, "firs", 4, &id));
}

Test(intern, a_batch_may_repeat_itself_and_outgrow_the_set)
{
	CLEANUP(intern_clear) struct intern set = {0};
	uint32_t values[200], ids[ARRAY_SIZE(values)];
	struct intern_item batch[ARRAY_SIZE(values)];
	for (uint32_t i = 0; i < ARRAY_SIZE(values); i++) {
		values[i] = i % 150;
		batch[i] = (struct intern_item){&values[i], sizeof(*values)};
	}
	for (int round = 0; round < 2; round++) {
		intern_add_batch(&set, batch, ARRAY_SIZE(batch), ids);
		cr_expect_arr_eq(ids, values, sizeof(ids));
	}
}
