#include "runtime/resident/areas.h"

#include "base/text.h"

struct error *areas_read(pid_t pid, struct effort effort, struct areas *areas)
{
	*areas = (struct areas){pid, memory_of_process(pid), {.fd = -1}, .effort = effort};
	struct error *err = process_read_maps(pid, &areas->maps) ?: pages_open(pid, &areas->pages);
	if (err)
		return err;
	// The file is read in pieces, so a mapping that changes meanwhile can overlap the last.
	uint64_t reached = 0;
	VEC_FOREACH(mapping, &areas->maps.mappings) {
		if (mapping->end > reached)
			VEC_PUSH(&areas->list,
				 {MAX(mapping->start, reached), mapping->end, .mapping = mapping});
		reached = MAX(reached, mapping->end);
	}
	return NULL;
}

void areas_clear(struct areas *areas)
{
	cleanup_pages_close(&areas->pages);
	process_maps_clear(&areas->maps);
	VEC_FREE(&areas->list);
}

struct area *areas_find(const struct areas *areas, uint64_t address)
{
	size_t count = VEC_COUNT_UP_TO(&areas->list, start, address);
	struct area *area = count ? &areas->list.items[count - 1] : NULL;
	return area && address < area->end ? area : NULL;
}

static void split_at(struct areas *areas, uint64_t address)
{
	const struct area *found = areas_find(areas, address);
	if (!found || found->start == address || found->kind != MEMORY_OTHER)
		return;
	size_t index = found - areas->list.items;
	VEC_RESERVE(&areas->list, 1);
	struct area *area = &areas->list.items[index];
	memmove(area + 1, area, (areas->list.count++ - index) * sizeof(*area));
	area[0].end = area[1].start = address;
}

void areas_claim(struct areas *areas, uint64_t start, uint64_t end, enum memory_kind kind)
{
	uint64_t mask = areas->pages.size - 1;
	start &= ~mask;
	end = (end + mask) & ~mask;
	if (!start || end <= start)
		return;
	split_at(areas, start);
	split_at(areas, end);
	for (size_t i = VEC_COUNT_UP_TO(&areas->list, start, start - 1);
	     i < areas->list.count && areas->list.items[i].end <= end; i++)
		if (areas->list.items[i].kind == MEMORY_OTHER)
			areas->list.items[i].kind = kind;
}

bool area_is_unclaimed(const struct area *area)
{
	return area && area->kind == MEMORY_OTHER &&
	       (!*area->mapping->path || text_starts_with(area->mapping->path, "[anon:"));
}
