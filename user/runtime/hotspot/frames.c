#include "runtime/hotspot/frames.h"

#include "base/hash.h"
#include "profile/model/spelling.h"

static uint32_t add_method(struct profile *profile, const struct java_frame *frame, bool lines)
{
	static const enum frame_kind kinds[] = {
		[TIER_INTERPRETED] = FRAME_INTERPRETED,
		[TIER_C1] = FRAME_C1,
		[TIER_C2] = FRAME_C2,
		[TIER_NATIVE_WRAPPER] = FRAME_C2,
		[TIER_INLINED] = FRAME_INLINED,
	};
	const struct java_method *method = frame->method;
	CLEANUP(free) char *name = spelling_method(method->class_name, method->name);
	return profile_add_frame_text(profile, &(struct frame_text){
						       .name = name,
						       .signature = method->signature,
						       .file = method->file,
						       .line = lines ? frame->line : 0,
						       .kind = kinds[frame->tier],
					       });
}

// Many raw frames have the same method and line, and spelling a name costs far more than a lookup.
static uint32_t frame_of(struct profile *profile, struct map *known, const struct java_frame *frame,
			 bool lines)
{
	const uint64_t parts[] = {frame->method->address, frame->method->identity, frame->tier,
				  lines ? frame->line : 0};
	union map_value *id = map_insert(known, hash_bytes(parts, sizeof(parts)));
	id->number = id->number ?: add_method(profile, frame, lines) + 1;
	return id->number - 1;
}

static size_t find_methods(struct java_names *names, const struct raw_frame *raw,
			   struct java_frame found[MAX_SCOPES])
{
	uint32_t position = RAW_JAVA_POSITION(raw->tag), identity = RAW_JAVA_IDENTITY(raw->tag);
	if (RAW_KIND(raw->tag) == RAW_INTERPRETED)
		return java_names_interpreted(names, raw->address, identity, position, found);
	return java_names_compiled(names, raw->address - position, identity, raw->address, found);
}

bool java_frames_add(struct java_names *names, const struct raw_frame *raw, bool lines,
		     struct profile *profile, struct map *known, struct u32_vec *frames)
{
	if (RAW_KIND(raw->tag) == RAW_GAP) {
		bool in_heap = RAW_VALUE(raw->tag) == GAP_HEAP;
		VEC_PUSH(frames, profile_add_marker(profile,
						    in_heap ? MARKER_HEAP_GAP : MARKER_NATIVE_GAP));
		return true;
	}
	if (RAW_KIND(raw->tag) == RAW_STUB) {
		const char *name = java_names_stub(names, raw->address);
		struct frame_text text = {.name = name ?: MARKER_UNKNOWN, .kind = FRAME_STUB};
		VEC_PUSH(frames, profile_add_frame_text(profile, &text));
		return name;
	}
	struct java_frame found[MAX_SCOPES];
	size_t count = find_methods(names, raw, found);
	for (size_t i = 0; i < count; i++)
		VEC_PUSH(frames, frame_of(profile, known, &found[i], lines));
	struct frame_text unknown = {.name = MARKER_UNKNOWN, .kind = FRAME_JAVA};
	if (!count)
		VEC_PUSH(frames, profile_add_frame_text(profile, &unknown));
	return count;
}
