// Holds one copy of what many windows share: tags (such as label sets and events), frames, and
// stacks as a tree of calls. A dictionary only grows, so each window stores just the part that it
// added. Tags and frames are byte strings here, and store/sqlite/records.h gives them their
// meaning. A dictionary belongs to the thread whose transaction uses it.
#pragma once

#include "base/intern.h"
#include "base/reader.h"

// A stack is named by its leaf. Node 0 is the empty stack, and a parent precedes its children.
struct node {
	uint32_t parent;
	uint32_t frame;
};

struct dictionary {
	struct intern tags, frames;
	VEC(struct node) nodes;
	struct u32_vec slots; // a hash table of node ids, built when a node is first looked up
};

// A mark says how many tags, frames and nodes a dictionary had at some moment.
struct dictionary_mark {
	size_t tags, frames, nodes;
};

#define DICTIONARY_START ((struct dictionary_mark){.nodes = 1})

struct dictionary *dictionary_create(void);
void dictionary_destroy(struct dictionary *dictionary);
DEFINE_CLEANUP(dictionary_destroy, struct dictionary *)

// The node for `frame` called from `parent`, which is added if it is new.
uint32_t dictionary_add_node(struct dictionary *dictionary, uint32_t parent, uint32_t frame);

struct dictionary_mark dictionary_mark(const struct dictionary *dictionary);
size_t dictionary_memory(const struct dictionary *dictionary);

// These append what was added since the mark, which may be nothing. Tags and stacks are written
// apart, so that a query without stacks need not read the stacks.
void dictionary_write_tags(const struct dictionary *dictionary, struct dictionary_mark since,
			   struct byte_vec *out);
void dictionary_write_stacks(const struct dictionary *dictionary, struct dictionary_mark since,
			     struct byte_vec *out);
// These add what the two functions above wrote. They return false if the part is damaged.
bool dictionary_read_tags(struct dictionary *dictionary, struct reader part);
bool dictionary_read_stacks(struct dictionary *dictionary, struct reader part);
// These add to `size` what reading the part would add to a dictionary, and keep none of it.
void dictionary_measure_tags(struct dictionary_mark *size, struct reader part);
void dictionary_measure_stacks(struct dictionary_mark *size, struct reader part);
