// Tests the process table against a model that knows which file each page of each process maps.

#include "base/clock.h"
#include "capture/process/mappings.h"
#include "support/check.h"

// No process can have these pids, so the table finds nothing about them in /proc.
#define FIRST_PID (1 << 23)
#define PIDS 6
#define PAGES 24
#define PAGE 4096ULL

struct model_page {
	uint64_t inode; // 0 if the page is not mapped
	uint64_t offset;
};

struct model_process {
	bool known, ended;
	char name[16];
	struct model_page pages[PAGES];
};

struct world {
	struct processes table;
	struct model_process model[PIDS];
	uint64_t seed, serial;
};

static void apply(struct world *world, size_t index, struct change change)
{
	change.pid = FIRST_PID + (pid_t)index;
	change.time_ns = clock_monotonic_ns() + 1;
	processes_apply(&world->table, &change);
}

static bool is_followed(const struct model_process *process)
{
	return process->known && !process->ended;
}

static void step_message(struct world *world, size_t index)
{
	processes_get(&world->table, FIRST_PID + (pid_t)index, 1);
	if (!world->model[index].known)
		world->model[index] = (struct model_process){true, .name = MARKER_UNKNOWN};
}

// The child's pid may have belonged to another process, and its parent may be unknown to the table.
static void step_fork(struct world *world, size_t index)
{
	size_t parent = (index + 1 + random_below(&world->seed, PIDS - 1)) % PIDS;
	apply(world, index, (struct change){CHANGE_FORK, .parent = FIRST_PID + (pid_t)parent});
	world->model[index] = is_followed(&world->model[parent]) ? world->model[parent]
								 : (struct model_process){0};
}

static void step_exec_or_rename(struct world *world, size_t index)
{
	bool is_exec = random_below(&world->seed, 2);
	const char *name = format("name%lu", ++world->serial);
	apply(world, index, (struct change){is_exec ? CHANGE_EXEC : CHANGE_RENAME, .name = name});
	struct model_process *process = &world->model[index];
	if (!is_followed(process))
		return;
	snprintf(process->name, sizeof(process->name), "%s", name);
	if (is_exec)
		memset(process->pages, 0, sizeof(process->pages));
}

static void step_map(struct world *world, size_t index)
{
	uint64_t first = random_below(&world->seed, PAGES);
	uint64_t end = first + 1 + random_below(&world->seed, PAGES - first);
	uint64_t offset = random_below(&world->seed, 4) * PAGE,
		 inode = 1 + random_below(&world->seed, 3);
	apply(world, index,
	      (struct change){CHANGE_MAP, .region = {first * PAGE, end * PAGE, offset, inode,
						     format("/missing/lib%lu.so", inode)}});
	for (uint64_t page = first; page < end && is_followed(&world->model[index]); page++)
		world->model[index].pages[page] =
			(struct model_page){inode, offset + (page - first) * PAGE};
}

static void step_end(struct world *world, size_t index)
{
	if (!world->model[index].known)
		return;
	process_mark_ended(processes_find(&world->table, FIRST_PID + (pid_t)index));
	world->model[index].ended = true;
}

static void expect_as_modelled(const struct world *world, size_t index, const char *where)
{
	const struct model_process *model = &world->model[index];
	const struct process *process = processes_find(&world->table, FIRST_PID + (pid_t)index);
	cr_assert_eq(process != NULL, model->known, "%s", where);
	if (!process)
		return;
	cr_assert_str_eq(process->facts.name, model->name, "%s", where);
	struct model_page pages[PAGES] = {0};
	for (uint64_t page = 0; page < PAGES; page++) {
		const struct mapping *found = mappings_find(process, page * PAGE);
		if (found)
			pages[page] = (struct model_page){found->region.inode,
							  found->region.offset + page * PAGE -
								  found->region.start};
	}
	cr_assert_arr_eq(pages, model->pages, sizeof(pages), "%s", where);
}

Test(process_table, follows_any_sequence_of_forks_execs_mappings_and_ends)
{
	static void (*const steps[])(struct world *, size_t) = {
		step_message, step_fork, step_exec_or_rename, step_end, step_map, step_map,
		step_map,     step_map,
	};
	for (uint64_t seed = 1; seed <= 60; seed++) {
		struct capture_options options = {0};
		struct world world = {{&options, .map_fd = -1}, .seed = seed};
		for (int step = 0; step < 120; step++) {
			size_t index = random_below(&world.seed, PIDS), followed = 0;
			steps[random_below(&world.seed, ARRAY_SIZE(steps))](&world, index);
			expect_as_modelled(&world, index, format("seed %lu, step %d", seed, step));
			for (size_t i = 0; i < PIDS; i++)
				followed += is_followed(&world.model[i]);
			cr_assert_eq(processes_count(&world.table), followed);
		}
		for (size_t index = 0; index < PIDS; index++)
			expect_as_modelled(&world, index, format("seed %lu, at the end", seed));

		// The table notices exits that it was not told of, and frees those processes later.
		processes_sweep(&world.table, clock_monotonic_ns());
		cr_assert_eq(processes_count(&world.table), 0);
		processes_sweep(&world.table, clock_monotonic_ns() + 2 * NS_PER_S);
		cr_assert_eq(world.table.by_pid.count, 0);
		processes_clear(&world.table);
	}
}
