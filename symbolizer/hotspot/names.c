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
	return names;
}

void java_names_destroy(struct java_names *names)
{
	if (!names)
		return;
	forget(names);
	stubs_clear(&names->stubs);
	free(names);
}

static const struct java_method *find_method(struct java_names *names, uint64_t address,
					     uint32_t identity)
{
	const struct hotspot *jvm = names->cache.jvm;
	const struct java_method *known = map_get(&names->methods, key_of(address, identity));
	if (known)
		return known;
	CLEANUP(method_destroy) struct java_method *method = method_read(jvm, address);
	// Another method can take the address during the read, and the first method can even get it
	// back.
	if (!method || method->identity != identity || method_identity(jvm, address) != identity)
		return NULL;
	names->bytes += 2 * ENTRY_OVERHEAD + strlen(method->class_name) + strlen(method->name) +
			strlen(method->signature) + method->lines_size;
	return map_insert(&names->methods, key_of(address, identity))->pointer = TAKE(method);
}

// `slot` is the address of a pointer to the Method, or the nmethod's own for the compiled method.
static const struct java_method *find_method_of(struct java_names *names,
						const struct nmethod *nmethod, uint64_t slot)
{
	const struct hotspot *jvm = names->cache.jvm;
	uint64_t key = key_of(slot, nmethod->compile_id);
	const struct java_method *method = map_get(&names->slots, key);
	if (method)
		return method;
	uint64_t address =
		slot == nmethod->address ? nmethod->method : memory_word(hotspot_memory(jvm), slot);
	method = find_method(names, address, method_identity(jvm, address));
	if (!method || !nmethod_is_alive(&names->cache, nmethod))
		return NULL;
	names->bytes += ENTRY_OVERHEAD / 4;
	map_insert(&names->slots, key)->pointer = (void *)method;
	return method;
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
	const struct java_method *root = code ? find_method_of(names, code, nmethod) : NULL;
	if (!root)
		return 0;
	struct scope scopes[MAX_SCOPES];
	size_t depth = nmethod_scopes(code, pc, scopes), count = 0;
	uint32_t line = depth ? method_line(root, scopes[--depth].bytecode_index) : 0;
	frames[count++] = (struct java_frame){root, line, tier_of(code)};
	while (depth--) {
		const struct java_method *method =
			find_method_of(names, code, scopes[depth].method_slot);
		if (!method)
			break;
		frames[count++] = (struct java_frame){
			method, method_line(method, scopes[depth].bytecode_index), TIER_INLINED};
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
