#include "format/viewer_stacks.h"

#include "base/alloc.h"
#include "base/map.h"
#include "base/protobuf.h"
#include "profile/analysis/origin.h"
#include "profile/model/classify.h"

enum field {
	FIELD_NAME,
	FIELD_KIND,
	FIELD_ORIGIN,
	FIELD_RANK,
	FIELD_LINE,
	FIELD_CATEGORY,
	FIELD_COUNT
};

struct row {
	uint32_t fields[FIELD_COUNT];
};

struct viewer_stacks {
	const struct profile *profile;
	const struct view *view;
	bool with_lines, with_categories;
	struct classifier classifier;

	struct intern names;
	struct u32_vec files;	      // by name: the string id of its source file
	struct intern rows;	      // of struct row
	struct u32_vec row_of_frame;  // 0 until known
	struct map children;	      // by parent and row: the node
	struct u32_vec node_of_stack; // 0 until known, and for a stack that has a category
	struct map node_of_category;  // by stack and category
	uint32_t node_count;
	struct byte_vec parents, node_rows;
};

static uint32_t add_node(struct viewer_stacks *stacks, uint32_t parent, uint32_t row)
{
	protobuf_varint(&stacks->parents, stacks->node_count - parent);
	protobuf_varint(&stacks->node_rows, row);
	return stacks->node_count++;
}

static uint32_t add_name(struct viewer_stacks *stacks, const char *name)
{
	uint32_t id = intern_add(&stacks->names, name, strlen(name));
	VEC_EXTEND(&stacks->files, (size_t)id + 1);
	return id;
}

struct viewer_stacks *viewer_stacks_create(const struct profile *profile, const struct view *view,
					   bool with_lines)
{
	struct viewer_stacks *stacks = xcalloc(1, sizeof(*stacks));
	*stacks = (struct viewer_stacks){profile, view, with_lines, .classifier = {profile}};
	for (uint32_t id = 0; !view->classify && id < intern_count(&profile->frames); id++)
		stacks->with_categories |= frame_kind_is_java(profile_frame(profile, id)->kind);
	struct row root = {{[FIELD_NAME] = add_name(stacks, ""), [FIELD_KIND] = FRAME_MARKER}};
	add_node(stacks, 0, intern_add(&stacks->rows, &root, sizeof(root)));
	return stacks;
}

void viewer_stacks_destroy(struct viewer_stacks *stacks)
{
	if (!stacks)
		return;
	classifier_clear(&stacks->classifier);
	intern_clear(&stacks->names);
	intern_clear(&stacks->rows);
	map_clear(&stacks->children);
	map_clear(&stacks->node_of_category);
	VEC_FREE(&stacks->files);
	VEC_FREE(&stacks->row_of_frame);
	VEC_FREE(&stacks->node_of_stack);
	VEC_FREE(&stacks->parents);
	VEC_FREE(&stacks->node_rows);
	free(stacks);
}

static uint32_t row_of_frame(struct viewer_stacks *stacks, uint32_t id)
{
	VEC_EXTEND(&stacks->row_of_frame, (size_t)id + 1);
	if (stacks->row_of_frame.items[id])
		return stacks->row_of_frame.items[id];
	const struct profile *profile = stacks->profile;
	struct frame_text text = profile_frame_text(profile, id);
	// viewer_adjust_view has postponed -s until here, because the package tells whose code a
	// frame is.
	struct view spelling = {.simple = true, .dot = stacks->view->dot};
	CLEANUP(free) char *simple = stacks->view->simple ? view_spell(&spelling, &text) : NULL;
	enum origin origin = origin_of_frame(profile, id);
	struct row row = {{[FIELD_NAME] = add_name(stacks, simple ?: text.name),
			   [FIELD_KIND] = text.kind,
			   [FIELD_ORIGIN] = origin,
			   [FIELD_RANK] = origin_rank(origin, text.kind),
			   [FIELD_LINE] = stacks->with_lines ? text.line : 0}};
	if (row.fields[FIELD_LINE])
		stacks->files.items[row.fields[FIELD_NAME]] = profile_frame(profile, id)->file;
	return stacks->row_of_frame.items[id] = intern_add(&stacks->rows, &row, sizeof(row));
}

// Returns the position of the last frame of code in a stack that has no Java frame. For any other
// stack, it returns the depth.
static size_t place_of_category(const struct viewer_stacks *stacks, struct stack stack)
{
	size_t place = stack.depth;
	for (size_t i = 0; stacks->with_categories && i < stack.depth; i++) {
		enum frame_kind kind = profile_frame(stacks->profile, stack.frames[i])->kind;
		if (frame_kind_is_java(kind))
			return stack.depth;
		if (kind != FRAME_MARKER && kind != FRAME_CLASS)
			place = i;
	}
	return place;
}

static uint32_t add_path(struct viewer_stacks *stacks, struct stack stack, size_t category_place,
			 enum category category)
{
	uint32_t node = 0;
	for (size_t i = 0; i < stack.depth; i++) {
		uint32_t id = row_of_frame(stacks, stack.frames[i]);
		if (i == category_place) {
			struct row row = *(const struct row *)intern_data(&stacks->rows, id);
			row.fields[FIELD_CATEGORY] = add_name(stacks, category_name(category));
			id = intern_add(&stacks->rows, &row, sizeof(row));
		}
		union map_value *child = map_insert(&stacks->children, (uint64_t)node << 32 | id);
		if (!child->number)
			child->number = add_node(stacks, node, id);
		node = child->number;
	}
	return node;
}

uint32_t viewer_stacks_add(struct viewer_stacks *stacks, const struct sample *sample)
{
	VEC_EXTEND(&stacks->node_of_stack, (size_t)sample->stack + 1);
	uint32_t *known = &stacks->node_of_stack.items[sample->stack];
	if (*known)
		return *known;
	struct stack stack = profile_stack(stacks->profile, sample->stack);
	size_t place = place_of_category(stacks, stack);
	if (place == stack.depth)
		return *known = add_path(stacks, stack, place, CATEGORY_NATIVE);

	// The category depends on the thread's name too.
	enum category category = classifier_sample(&stacks->classifier, sample);
	union map_value *node =
		map_insert(&stacks->node_of_category, (uint64_t)sample->stack << 32 | category);
	if (!node->number)
		node->number = add_path(stacks, stack, place, category);
	return node->number;
}

void viewer_stacks_write_names(const struct viewer_stacks *stacks, struct json_writer *json)
{
	json_begin_array(json, "kinds");
	for (enum frame_kind kind = 0; kind < FRAME_KIND_COUNT; kind++)
		json_put_string(json, NULL, frame_kind_name(kind));
	json_end_array(json);
	json_begin_array(json, "names");
	for (uint32_t id = 0; id < intern_count(&stacks->names); id++)
		json_put_string(json, NULL, intern_data(&stacks->names, id));
	json_end_array(json);
	json_begin_array(json, "files");
	VEC_FOREACH(file, &stacks->files)
		json_put_string(json, NULL, profile_string(stacks->profile, *file));
	json_end_array(json);
}

void viewer_stacks_pack(const struct viewer_stacks *stacks, struct byte_vec *out)
{
	protobuf_varint(out, intern_count(&stacks->rows));
	for (enum field field = 0; field < FIELD_COUNT; field++) {
		for (uint32_t id = 0; id < intern_count(&stacks->rows); id++) {
			const struct row *row = intern_data(&stacks->rows, id);
			protobuf_varint(out, row->fields[field]);
		}
	}
	protobuf_varint(out, stacks->node_count);
	VEC_APPEND(out, stacks->parents.items, stacks->parents.count);
	VEC_APPEND(out, stacks->node_rows.items, stacks->node_rows.count);
}
