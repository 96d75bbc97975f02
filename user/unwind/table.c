#include "unwind/table.h"

#include "base/vec.h"
#include "symbolizer/go/frames.h"

#include <errno.h>
#include <string.h>

static bool fits_slot(int64_t offset, int64_t max_slot)
{
	return offset <= 0 && offset % 8 == 0 && offset >= -8 * max_slot;
}

static uint32_t pack_goroutine(const struct eh_row *row)
{
	if (row->cfa_offset % 8 || row->cfa_offset / 8 < -RULE_MAX_OFFSET ||
	    !fits_slot(-(int64_t)row->fp_offset, RULE_MAX_X86_SLOT))
		return RULE_NONE;
	return RULE_PACK(RULE_NONE, SWITCH_TO_GOROUTINE, row->fp_offset / 8, row->cfa_offset / 8);
}

uint32_t unwind_rule_pack(const struct eh_row *row)
{
	if (row->base == EH_FP_ELSEWHERE)
		return RULE_PACK(RULE_NONE, SWITCH_BY_FRAME_POINTER, 0, 0);
	if (row->base == EH_GOROUTINE)
		return pack_goroutine(row);
	static const enum rule_base bases[] = {
		[EH_NONE] = RULE_NONE, [EH_ROOT] = RULE_ROOT,	      [EH_SP] = RULE_SP,
		[EH_FP] = RULE_FP,     [EH_FP_DEREF] = RULE_FP_DEREF, [EH_SP_DEREF] = RULE_SP_DEREF,
		[EH_PLT] = RULE_PLT,   [EH_SIGNAL] = RULE_SIGNAL,     [EH_RBX] = RULE_RBX,
	};
	enum rule_base base = bases[row->base];
	if (base == RULE_NONE || base == RULE_ROOT || base == RULE_SIGNAL)
		return base;
	if (row->base == EH_PLT)
		return RULE_PACK(base, RETURN_BELOW_CFA, 0, row->cfa_offset);

	int32_t slot = row->fp_offset;
	enum rule_return where = RETURN_IN_REGISTER;
	if (row->ra_offset == -8) {
		where = RETURN_BELOW_CFA;
	} else if (row->ra_offset && row->ra_offset == slot + 8) {
		where = RETURN_ABOVE_SLOT;
	} else if (row->ra_offset && !slot) {
		where = RETURN_IN_SLOT;
		slot = row->ra_offset;
	} else if (row->ra_offset) {
		return RULE_NONE;
	}
	int32_t words = row->cfa_offset / 8;
	// On arm64, a return address just below the CFA has the frame pointer right next to it.
	int max_slot = where == RETURN_BELOW_CFA ? RULE_MAX_X86_SLOT : RULE_MAX_SLOT;
	int64_t rbx_slot = fits_slot(row->rbx_offset, RULE_MAX_RBX_SLOT) ? -row->rbx_offset / 8 : 0;
	if (row->cfa_offset % 8 || abs(words) > RULE_MAX_OFFSET || !fits_slot(slot, max_slot) ||
	    (row->base == EH_RBX && !rbx_slot))
		return RULE_NONE;
	return RULE_PACK(base, where, -slot / 8, words) | RULE_PACK_RBX(rbx_slot);
}

// Rows arrive in order, so each level has one unfinished node.
struct builder {
	struct node_store *store;
	struct unwind_table *table;
	struct table_node nodes[TABLE_MAX_LEVELS];
	size_t counts[TABLE_MAX_LEVELS];
	bool has_rows;
	uint32_t last_rule;
	int errnum;
};

static uint32_t store_node(struct builder *builder, int level)
{
	struct table_node *node = &builder->nodes[level];
	node->is_leaf = level == 0;
	for (size_t i = builder->counts[level]; i < NODE_ENTRIES; i++)
		node->addresses[i] = UINT32_MAX;
	builder->counts[level] = 0;

	uint32_t id = ++builder->store->last_id;
	builder->errnum = builder->store->put(builder->store->context, id, node) ?: builder->errnum;
	return id;
}

static void add_entry(struct builder *builder, int level, uint32_t address, uint32_t value);

static void close_node(struct builder *builder, int level)
{
	uint32_t first_address = builder->nodes[level].addresses[0];
	if (level + 1 < TABLE_MAX_LEVELS)
		add_entry(builder, level + 1, first_address, store_node(builder, level));
	else
		builder->errnum = E2BIG;
}

static void add_entry(struct builder *builder, int level, uint32_t address, uint32_t value)
{
	if (builder->counts[level] == NODE_ENTRIES)
		close_node(builder, level);
	if (builder->errnum)
		return;
	size_t index = builder->counts[level]++;
	builder->nodes[level].addresses[index] = address;
	builder->nodes[level].values[index] = value;
}

static void add_row(void *context, const struct eh_row *row)
{
	struct builder *builder = context;
	uint32_t rule = unwind_rule_pack(row);
	if (!builder->has_rows)
		builder->table->base = row->address & ~(uint64_t)UINT32_MAX;
	else if (rule == builder->last_rule)
		return;
	builder->has_rows = true;
	builder->last_rule = rule;
	if (row->address - builder->table->base < UINT32_MAX)
		add_entry(builder, 0, row->address - builder->table->base, rule);
}

struct error *unwind_table_load(struct node_store *store, struct elf_file *file,
				struct unwind_table *table)
{
	store->last_id = MAX(store->last_id, TABLE_FIRST_NODE - 1);
	*table = (struct unwind_table){.root = TABLE_MISSING, .first_id = store->last_id + 1};
	struct builder builder = {.store = store, .table = table};
	struct error *err = frames_read_with_go(file, add_row, &builder);
	if (builder.has_rows) {
		int level = 0;
		for (; level + 1 < TABLE_MAX_LEVELS && builder.counts[level + 1]; level++)
			close_node(&builder, level);
		table->root = store_node(&builder, level);
	}
	if (!err && builder.errnum == E2BIG)
		err = error_create("the unwind tables are full");
	else if (!err && builder.errnum)
		err = error_errno(builder.errnum, "cannot store its unwind table");
	if (err)
		unwind_table_unload(store, table);
	return err;
}

void unwind_table_unload(struct node_store *store, struct unwind_table *table)
{
	for (uint32_t id = table->first_id; id && id <= table->root; id++)
		store->remove(store->context, id);
	table->root = TABLE_MISSING;
}
