// Encodes a profile's frames and the prefix tree of its stacks for the viewer, in the layout that
// format/viewer_data.h describes. Only viewer_data.c calls it, on the thread that writes the
// output.
#pragma once

#include "base/json.h"
#include "profile/view/view.h"

struct viewer_stacks;

// Without `with_lines`, the calls from all lines of a method share their nodes. The profile and the
// view must outlive the result.
struct viewer_stacks *viewer_stacks_create(const struct profile *profile, const struct view *view,
					   bool with_lines);
void viewer_stacks_destroy(struct viewer_stacks *stacks);
DEFINE_CLEANUP(viewer_stacks_destroy, struct viewer_stacks *)

// Returns the node of the sample's leaf.
uint32_t viewer_stacks_add(struct viewer_stacks *stacks, const struct sample *sample);

// Writes the members "kinds", "names" and "files".
void viewer_stacks_write_names(const struct viewer_stacks *stacks, struct json_writer *json);
// Appends the tables of frames and nodes.
void viewer_stacks_pack(const struct viewer_stacks *stacks, struct byte_vec *out);
