#include "format/import/names.h"

#include "base/alloc.h"
#include "profile/model/spelling.h"

#include <ctype.h>

static const struct {
	const char *text;
	enum frame_kind kind;
} suffixes[] = {
	{"_[k]", FRAME_KERNEL},	     {"_[j]", FRAME_JAVA}, {"_[i]", FRAME_INLINED},
	{"_[0]", FRAME_INTERPRETED}, {"_[1]", FRAME_C1},
};

static bool is_identifier_char(char c)
{
	return isalnum((uint8_t)c) || c == '_' || c == '$' || (c & 0x80);
}

static bool is_method_char(char c)
{
	return is_identifier_char(c) || c == '<' || c == '>';
}

static bool is_class_char(char c)
{
	return is_identifier_char(c) || c == '.' || c == '/' || c == '+';
}

// Go and Python also write package.Type.method, so dots alone do not make a name Java's.
static bool has_java_package(struct span name)
{
	static const char *const roots[] = {"java.", "javax.", "jakarta.",  "jdk.",   "sun.",
					    "com.",  "org.",   "io.netty.", "scala.", "kotlin."};
	for (size_t i = 0; i < ARRAY_SIZE(roots); i++)
		if (span_starts_with(name, roots[i]))
			return true;
	return false;
}

static bool has_capitalised_part(struct span name)
{
	for (size_t i = 0; i < name.length; i++)
		if (isupper((uint8_t)name.at[i]) &&
		    (!i || name.at[i - 1] == '.' || name.at[i - 1] == '/'))
			return true;
	return false;
}

// Splits pkg/Class.method, pkg.Class.method, and Lpkg/Class;::method as FlameGraph leaves it.
static bool split_java(struct span name, bool known_java, struct span *class_name,
		       struct span *method)
{
	*method = span_take_last_while(&name, is_method_char);
	bool slashes = span_find(name, "/"), colons = span_take_suffix(&name, "::");
	if (!method->length || (!colons && !span_take_suffix(&name, ".")))
		return false;
	if (span_take_suffix(&name, ":") || span_take_suffix(&name, ";")) {
		span_take_prefix(&name, "L");
		known_java = true;
	} else if (colons && !slashes) {
		return false;
	}
	*class_name = span_take_while(&name, is_class_char);
	if (name.length || !has_capitalised_part(*class_name))
		return false;
	if (known_java || colons || span_find(*class_name, "$"))
		return true;
	if (span_find(*class_name, "."))
		return has_java_package(*class_name);
	return !span_equals(*method, "so") && *class_name->at != '/' && !char_is_digit(*method->at);
}

static bool is_marker(struct span name)
{
	return span_equals(name, MARKER_TRUNCATED) || span_equals(name, MARKER_LOST) ||
	       span_equals(name, MARKER_WOKEN_BY) || span_equals(name, MARKER_UNSAMPLED) ||
	       span_equals(name, MARKER_UNCOUNTED) ||
	       span_starts_with(name, MARKER_BROKEN_PREFIX) ||
	       span_starts_with(name, MARKER_GAP_PREFIX) ||
	       span_starts_with(name, MARKER_PEER_PREFIX) ||
	       (span_starts_with(name, "[") && span_find(name, "tid="));
}

struct frame frame_from_name(struct profile *profile, struct span name)
{
	enum frame_kind kind = FRAME_NATIVE;
	for (size_t i = 0; i < ARRAY_SIZE(suffixes) && kind == FRAME_NATIVE; i++)
		if (span_take_suffix(&name, suffixes[i].text))
			kind = suffixes[i].kind;
	struct span class_name, method;
	if (kind != FRAME_KERNEL && split_java(name, kind != FRAME_NATIVE, &class_name, &method))
		return frame_from_method(profile, class_name, method,
					 kind == FRAME_NATIVE ? FRAME_JAVA : kind);
	if (kind == FRAME_NATIVE && is_marker(name))
		kind = FRAME_MARKER;
	else if (kind == FRAME_NATIVE && span_find(name, "::"))
		kind = FRAME_CPP;
	else if (kind == FRAME_NATIVE &&
		 (span_find(name, ".py:") || span_starts_with(name, "<string>:")))
		kind = FRAME_PYTHON;
	if (!name.length)
		name = span_of(MARKER_UNKNOWN);
	return (struct frame){.name = profile_add_bytes(profile, name.at, name.length),
			      .kind = kind};
}

void frame_split_parameters(struct profile *profile, struct frame *frame)
{
	struct span whole = span_of(profile_string(profile, frame->name)), name = whole;
	span_take_suffix(&name, " const");
	if (!span_ends_with(name, ")"))
		return;
	size_t depth = 0;
	do {
		name.length--;
		depth += (name.at[name.length] == ')') - (name.at[name.length] == '(');
	} while (depth && name.length);
	if (!name.length || span_ends_with(name, "operator") || span_ends_with(name, " "))
		return;
	frame->name = profile_add_bytes(profile, name.at, name.length);
	frame->signature = profile_add_bytes(profile, span_end(name), whole.length - name.length);
	if (frame->kind == FRAME_NATIVE)
		frame->kind = FRAME_CPP;
}

struct frame frame_from_method(struct profile *profile, struct span class_name, struct span method,
			       enum frame_kind kind)
{
	CLEANUP(free) char *class_text = xstrndup(class_name.at, class_name.length);
	CLEANUP(free) char *method_text = xstrndup(method.at, method.length);
	CLEANUP(free) char *name = spelling_method(class_text, method_text);
	return (struct frame){.name = profile_add_string(profile, name), .kind = kind};
}

// perf demangles a Java name to "pkg.Class.method(int, long)". It leaves out the return type, and
// the dot before <init> and <clinit>.
static bool parse_demangled(struct profile *profile, struct span text, struct frame *ret)
{
	struct span parameters = text, class_name = span_take_until(&parameters, '(');
	struct span method = span_take_last_while(&class_name, is_identifier_char);
	if (!method.length && span_find(class_name, "<")) {
		method = span_between(span_find_last(class_name, '<'), span_end(class_name));
		class_name.length -= method.length;
	}
	bool dotted = span_take_suffix(&class_name, ".");
	struct span rest = class_name;
	if (!span_ends_with(parameters, ")") || !span_take_while(&rest, is_class_char).length ||
	    rest.length || !method.length || (!dotted && *method.at != '<'))
		return false;

	// As a declaration, it gets the same descriptor as from the JDK's own perf map.
	CLEANUP(free)
	char *declaration = xasprintf("void %.*s.%.*s(%.*s", SPAN_ARGUMENTS(class_name),
				      SPAN_ARGUMENTS(method), SPAN_ARGUMENTS(parameters));
	CLEANUP(vec_free) struct u32_vec frames = {0};
	spelling_add_jit_frames(profile, declaration, &frames);
	*ret = *profile_frame(profile, frames.items[0]);
	struct span signature = span_of(profile_string(profile, ret->signature));
	if (frames.count != 1 || !span_take_suffix(&signature, "V"))
		return false;
	if (*method.at != '<') // only a constructor is known to return nothing
		ret->signature = profile_add_bytes(profile, signature.at, signature.length);
	return true;
}

// With --no-demangle, the name is "Lpkg/Class;method(IJ)V".
static bool parse_mangled(struct profile *profile, struct span text, struct frame *ret)
{
	if (!span_take_prefix(&text, "L"))
		return false;
	struct span class_name = span_take_while(&text, is_class_char);
	if (!span_take_prefix(&text, ";"))
		return false;
	struct span method = span_take_while(&text, is_method_char);
	if (!method.length || !span_starts_with(text, "("))
		return false;
	*ret = frame_from_method(profile, class_name, method, FRAME_JAVA);
	ret->signature = profile_add_bytes(profile, text.at, text.length);
	return true;
}

void frames_add_jit(struct profile *profile, const char *name, struct u32_vec *frames)
{
	struct frame frame;
	if (parse_demangled(profile, span_of(name), &frame) ||
	    parse_mangled(profile, span_of(name), &frame))
		VEC_PUSH(frames, profile_add_frame(profile, &frame));
	else
		spelling_add_jit_frames(profile, name, frames);
}

struct frame frame_from_library(struct profile *profile, struct span library)
{
	const char *layout = span_starts_with(library, "[") ? "%.*s" : "[%.*s]";
	CLEANUP(free) char *name = xasprintf(layout, SPAN_ARGUMENTS(library));
	return (struct frame){
		.name = profile_add_string(profile, library.length ? name : MARKER_UNKNOWN),
		.library = profile_add_bytes(profile, library.at, library.length),
	};
}

struct span library_from_path(struct span path)
{
	span_take_suffix(&path, " (deleted)");
	const char *slash = span_find_last(path, '/');
	return slash ? span_between(slash + 1, span_end(path)) : path;
}
