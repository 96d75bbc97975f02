#include "format/jfr/peers.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "base/units.h"

// Each connection that a server accepts has another remote port, and the JDK does not say which
// connections were accepted. So the number of peers needs a limit.
#define MAX_PEERS 1000
#define OTHER_PEERS "(others)"

static uint32_t add_label(struct jfr_peers *peers, struct import *import, bool is_file,
			  struct span name, uint32_t labels)
{
	struct map *named = &peers->named[is_file];
	uint64_t key = hash_bytes(name.at, name.length);
	if (named->count < MAX_PEERS || map_find(named, key)) {
		map_insert(named, key);
		return import_set_label(import, labels, LABEL_PEER, name);
	}
	profile_warn(import->profile,
		     "%s has more than %s different %s; the later ones have the peer " OTHER_PEERS,
		     import->name, count_format(MAX_PEERS).text, is_file ? "files" : "addresses");
	return profile_set_label(import->profile, labels, LABEL_PEER, OTHER_PEERS);
}

uint32_t jfr_peers_label_socket(struct jfr_peers *peers, struct import *import,
				struct jfr_chunk *chunk, const struct jfr_record *record,
				uint32_t labels)
{
	// The host's name is there only if the program has used it.
	unsigned port = record->of[SLOT_PORT];
	struct span host = span_of(port ? jfr_string_at(chunk, record->of[SLOT_PLACE]) : "");
	if (!host.length)
		host = span_of(jfr_string_at(chunk, record->of[SLOT_ADDRESS]));
	// A Unix socket has no port, and its address is its path in brackets.
	if (span_take_prefix(&host, "["))
		span_take_suffix(&host, "]");
	if (!host.length)
		return labels;
	if (!port)
		return add_label(peers, import, false, host, labels);
	CLEANUP(free)
	char *name = xasprintf(span_find(host, ":") ? "[%.*s]:%u" : "%.*s:%u", SPAN_ARGUMENTS(host),
			       port);
	return add_label(peers, import, false, span_of(name), labels);
}

uint32_t jfr_peers_label_file(struct jfr_peers *peers, struct import *import,
			      struct jfr_chunk *chunk, const struct jfr_record *record,
			      uint32_t labels)
{
	// The standard streams have no path.
	struct span path = span_of(jfr_string_at(chunk, record->of[SLOT_PLACE]));
	return path.length ? add_label(peers, import, true, path, labels) : labels;
}

void jfr_peers_clear(struct jfr_peers *peers)
{
	map_clear(&peers->named[0]);
	map_clear(&peers->named[1]);
}
