// Reads the references that the objects of a running JVM hold, as the slots of a graph. It also
// gives each class its shape in that graph. The reader of references calls it, on the thread that
// owns the JVM's handle.
#pragma once

#include "heap/graph.h"
#include "runtime/hotspot/objects/scan.h"

struct slot_reader;

// All three arguments must outlive the reader.
struct slot_reader *slots_create(const struct spaces *spaces, struct klasses *klasses,
				 struct graph *graph);
void slots_destroy(struct slot_reader *reader);
DEFINE_CLEANUP(slots_destroy, struct slot_reader *)

// Forgets all that it has cached of the JVM's memory.
void slots_start_round(struct slot_reader *reader);

// Adds an object that starts in the window to the graph. It returns false if the graph has no room,
// but asks that only for an object with more than SLOTS_UNCHECKED slots.
#define SLOTS_UNCHECKED 64
bool slots_add_object(struct slot_reader *reader, const struct heap_window *window,
		      const struct heap_object *object);
// Returns the place that a node's slot refers to now, or at least since the last call of
// slots_expire.
uint32_t slots_read_again(struct slot_reader *reader, uint32_t node, uint32_t slot);
void slots_expire(struct slot_reader *reader);
// Returns whether a slot is a word of a stack, which may only look like a reference.
bool slots_is_guess(const struct slot_reader *reader, uint32_t node, uint32_t slot);

// Returns the place that a full-width reference at this address, outside the heap, refers to, or 0.
uint32_t slots_read_handle(struct slot_reader *reader, uint64_t address);

#define SLOTS_MAX_GUESSES 3
// Finds the objects of the graph that a word on a thread's stack may refer to. Returns how many.
// With `has_halves`, each half of the word may be a compressed reference.
size_t slots_guess(struct slot_reader *reader, uint64_t word, bool has_halves,
		   uint32_t places[SLOTS_MAX_GUESSES]);
