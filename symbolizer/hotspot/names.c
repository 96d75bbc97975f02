#include "symbolizer/hotspot/names.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "symbolizer/hotspot/stubs.h"

#include <string.h>

#define MAX_CACHE_BYTES (4 << 20)
#define ENTRY_OVERHEAD 160 // of the maps and the allocator

struct java_names {
	struct code_cache cache;
	struct map nmethods; // by address and compile id
	struct map methods;  // by address and identity
	struct map slots;    // by an nmethod's slot and compile id; it borrows from `methods`
	size_t bytes;
	// A method takes about 30 reads, which lie in a few small blocks. These are kept for one
	// frame.
	struct memory_cache pages;
	struct hotspot *paged_jvm;
	struct stubs stubs;
	bool sought_stubs;
	struct blob blob; // the last one that was named
};

static uint64_t key_of(uint64_t address, uint32_t identity)
{
	return hash_seeded(&address, sizeof(address), identity);
}

static void forget(struct java_names *names)
{
	MAP_FOREACH(entry, &names->nmethods)
		nmethod_destroy(entry->value.pointer);
	MAP_FOREACH(entry, &names->methods)
		method_destroy(entry->value.pointer);
	map_clear(&names->nmethods);
	map_clear(&names->methods);
	map_clear(&names->slots);
	names->bytes = 0;
}

// Hot methods are read again at once, so the cache needs no finer eviction.
static void forget_if_full(struct java_names *names)
{
	if (names->bytes > MAX_CACHE_BYTES)
		forget(names);
}

struct java_names *java_names_create(const struct code_cache *cache)
{
	struct java_names *names = xcalloc(1, sizeof(*names));
	names->cache = *cache;
	names->pages = (struct memory_cache){*hotspot_memory(cache->jvm), .page_bytes = 1024};
	names->paged_jvm = hotspot_borrow(cache->jvm, memory_cached(&names->pages));
	return names;
}

void java_names_destroy(struct java_names *names)
{
	if (!names)
		return;
	forget(names);
	stubs_clear(&names->stubs);
	free(names->paged_jvm);
	free(names);
}

// Takes the method, unless the same one is known already.
static const struct java_method *remember(struct java_names *names, struct java_method *method)
{
	union map_value *known =
		map_insert(&names->methods, key_of(method->address, method->identity));
	if (known->pointer) {
		method_destroy(method);
		return known->pointer;
	}
	names->bytes += 2 * ENTRY_OVERHEAD + strlen(method->class_name) + strlen(method->name) +
			strlen(method->signature) + method->lines_size;
	return known->pointer = method;
}

static const struct java_method *find_method(struct java_names *names, uint64_t address,
					     uint32_t identity)
{
	const struct java_method *known = map_get(&names->methods, key_of(address, identity));
	if (known)
		return known;
	CLEANUP(method_destroy) struct java_method *method = method_read(names->paged_jvm, address);
	memory_cache_clear(&names->pages);
	// The address can go to another method during the reads, and even come back.
	if (!method || method->identity != identity ||
	    method_identity(names->cache.jvm, address) != identity)
		return NULL;
	return remember(names, TAKE(method));
}

// One method of a compiled frame.
struct slot_lookup {
	uint64_t slot; // holds the Method; for the compiled method, the nmethod's own address
	uint32_t bytecode_index;
	const struct java_method *method; // or NULL
	struct java_method *unchecked;	  // if it had to be read
	bool is_new;
};

static void look_up_slot(struct java_names *names, const struct nmethod *nmethod,
			 struct slot_lookup *lookup)
{
	lookup->method = map_get(&names->slots, key_of(lookup->slot, nmethod->compile_id));
	lookup->is_new = !lookup->method;
	if (lookup->method)
		return;
	const struct hotspot *jvm = names->paged_jvm;
	uint64_t address = lookup->slot == nmethod->address
				   ? nmethod->method
				   : memory_word(hotspot_memory(jvm), lookup->slot);
	lookup->method = map_get(&names->methods, key_of(address, method_identity(jvm, address)));
	lookup->unchecked = lookup->method ? NULL : method_read(jvm, address);
}

// An nmethod keeps its methods alive. So if it is still there after the reads, they were all right.
static void look_up_slots(struct java_names *names, const struct nmethod *nmethod,
			  struct slot_lookup *lookups, size_t count)
{
	bool has_read = false;
	for (size_t i = 0; i < count; i++) {
		look_up_slot(names, nmethod, &lookups[i]);
		has_read |= lookups[i].is_new;
	}
	if (!has_read)
		return;
	memory_cache_clear(&names->pages);
	bool is_alive = nmethod_is_alive(&names->cache, nmethod);
	for (struct slot_lookup *lookup = lookups; lookup < lookups + count; lookup++) {
		if (lookup->is_new && !is_alive) {
			method_destroy(lookup->unchecked);
			lookup->method = NULL;
		} else if (lookup->unchecked) {
			lookup->method = remember(names, lookup->unchecked);
		}
		if (!lookup->is_new || !lookup->method)
			continue;
		names->bytes += ENTRY_OVERHEAD / 4;
		map_insert(&names->slots, key_of(lookup->slot, nmethod->compile_id))->pointer =
			(void *)lookup->method;
	}
}

static const struct nmethod *find_nmethod(struct java_names *names, uint64_t address,
					  uint32_t compile_id)
{
	const struct nmethod *known = map_get(&names->nmethods, key_of(address, compile_id));
	struct blob blob;
	if (known || !code_cache_find(&names->cache, address, &blob))
		return known;
	CLEANUP(nmethod_destroy) struct nmethod *nmethod = nmethod_read(&names->cache, &blob);
	if (!nmethod || nmethod->address != address || nmethod->compile_id != compile_id)
		return NULL;
	names->bytes += 2 * ENTRY_OVERHEAD + nmethod->records.capacity * sizeof(struct pc_record) +
			nmethod->scopes.capacity;
	return map_insert(&names->nmethods, key_of(address, compile_id))->pointer = TAKE(nmethod);
}

static enum java_tier tier_of(const struct nmethod *nmethod)
{
	return !nmethod->tier ? TIER_NATIVE_WRAPPER : nmethod->tier < 4 ? TIER_C1 : TIER_C2;
}

size_t java_names_compiled(struct java_names *names, uint64_t nmethod, uint32_t compile_id,
			   uint64_t pc, struct java_frame frames[MAX_SCOPES])
{
	forget_if_full(names);
	const struct nmethod *code = find_nmethod(names, nmethod, compile_id);
	if (!code)
		return 0;
	struct scope scopes[MAX_SCOPES];
	struct slot_lookup lookups[MAX_SCOPES];
	size_t depth = nmethod_scopes(code, pc, scopes), count = 0;
	for (size_t i = 0; i < depth; i++)
		lookups[i] = (struct slot_lookup){scopes[depth - 1 - i].method_slot,
						  scopes[depth - 1 - i].bytecode_index};
	lookups[0] = (struct slot_lookup){nmethod, depth ? lookups[0].bytecode_index : 0};
	look_up_slots(names, code, lookups, MAX(depth, 1));
	for (; count < MAX(depth, 1) && lookups[count].method; count++) {
		const struct slot_lookup *lookup = &lookups[count];
		frames[count] = (struct java_frame){
			lookup->method,
			depth ? method_line(lookup->method, lookup->bytecode_index) : 0,
			count ? TIER_INLINED : tier_of(code)};
	}
	return count;
}

bool java_names_interpreted(struct java_names *names, uint64_t method, uint32_t identity,
			    uint32_t bytecode_index, struct java_frame *ret)
{
	forget_if_full(names);
	const struct java_method *found = find_method(names, method, identity);
	if (found)
		*ret = (struct java_frame){found, method_line(found, bytecode_index),
					   TIER_INTERPRETED};
	return found;
}

const char *java_names_stub(struct java_names *names, uint64_t pc)
{
	const struct stub *stub = stubs_find(&names->stubs, pc);
	if (stub)
		return stub->name;
	if (!code_cache_find(&names->cache, pc, &names->blob) || names->blob.is_nmethod)
		return NULL;
	if (names->stubs.root || !names->sought_stubs)
		stubs_update(&names->stubs, names->cache.jvm);
	names->sought_stubs = true;
	stub = stubs_find(&names->stubs, pc);
	return stub ? stub->name : names->blob.name;
}
