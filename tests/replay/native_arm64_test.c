// Tests arm64's native step on a made-up stack, whatever machine runs the tests.
#define __TARGET_ARCH_arm64 // NOLINT(bugprone-reserved-identifier)

#include "base/alloc.h"
#include "bpf/abi/tables.h"
#include "support/check.h"

#define MAX_FRAMES 8
#define CODE 0x400000
#define STACK 0x800000

struct walk_env {
	struct walk *walk;
	const struct process_tables *tables;
};

static __u64 stack[512];
static struct table_node rules = {.is_leaf = true};

static bool walk_read(UNUSED const struct walk_env *env, void *to, __u32 size, __u64 address)
{
	if (address < STACK || address + size > STACK + sizeof(stack))
		return false;
	memcpy(to, (char *)stack + (address - STACK), size);
	return true;
}

#define walk_read_stack walk_read

static struct cached_rule *walk_cache_slot(UNUSED const struct walk_env *env, __u32 index)
{
	static struct cached_rule cache[RULE_CACHE_SLOTS];
	return &cache[index];
}

static const struct table_node *walk_table_node(UNUSED const struct walk_env *env, UNUSED __u32 id)
{
	return &rules;
}

static __u32 walk_max_depth(UNUSED const struct walk_env *env)
{
	return MAX_FRAMES;
}

#define walk_side_stack(env) ((void)(env), &(const struct side_stack){0})

#include "bpf/unwind/walk.h"

// The leaf has no rule, and GCC's layout: its frame record lies below its locals.
Test(native_arm64, the_caller_of_a_frame_record_is_found_again_from_the_cache)
{
	enum {
		LEAF = 0,
		CALLER = 0x100,
		ROOT = 0x200,
		LEAF_WORDS = 6
	};
	memset(rules.addresses, 0xff, sizeof(rules.addresses));
	memcpy(rules.addresses, (__u32[]){LEAF, CALLER, ROOT}, 3 * sizeof(__u32));
	rules.values[1] = RULE_PACK(RULE_SP, RETURN_BELOW_CFA, 2, 2);
	rules.values[2] = RULE_ROOT;
	static struct process_tables tables = {.salt = 1};
	memset(tables.mappings, 0xff, sizeof(tables.mappings));
	tables.mappings[0] = (struct mapping_entry){CODE, 0x1000, .table = TABLE_FIRST_NODE};

	stack[0] = STACK + 8 * LEAF_WORDS;
	stack[1] = CODE + CALLER + 8;
	stack[3] = 42; // a local
	stack[LEAF_WORDS + 1] = CODE + ROOT + 8;
	CLEANUP(free)
	struct walk *walk = xcalloc(1, sizeof(*walk) + MAX_FRAMES * sizeof(struct raw_frame));
	walk->start.registers = (struct walk_registers){CODE + LEAF + 8, STACK, STACK, stack[1]};
	struct walk_env env = {walk, &tables};
	for (int round = 1; round <= 2; round++) {
		for (walk_begin(&env); walk_step(&env);)
			;
		cr_expect_eq(walk->stack.status, WALK_COMPLETE, "in round %d", round);
		cr_expect_eq(walk->stack.depth, 3, "in round %d", round);
	}
}
