#include "profile/model/spelling.h"

#include "base/alloc.h"
#include "base/text.h"

#include <ctype.h>

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"

DEFINE_VEC(char_vec, char)

static const struct primitive {
	char code;
	const char *name;
} primitives[] = {
	{'B', "byte"}, {'C', "char"},  {'D', "double"},	 {'F', "float"}, {'I', "int"},
	{'J', "long"}, {'S', "short"}, {'Z', "boolean"}, {'V', "void"},
};

// What follows one of these in a class name is a serial number or a hash.
static const char *const generated_marks[] = {
	"$$Lambda",
	"$$EnhancerByCGLIB",
	"$$EnhancerByGuice",
	"$$EnhancerBySpringCGLIB",
	"$$FastClassByCGLIB",
	"$$FastClassByGuice",
	"$$FastClassBySpringCGLIB",
	"$ByteBuddy",
	"$HibernateProxy",
	"$MockitoMock",
	"/$Proxy",
	"/GeneratedConstructorAccessor",
	"/GeneratedMethodAccessor",
	"/GeneratedSerializationConstructorAccessor",
};

static void replace_char(char *text, char old, char new)
{
	while ((text = strchr(text, old)))
		*text++ = new;
}

static void drop_per_run_parts(char *name)
{
	// A hidden class ends in its address or hash. No Java identifier starts with a digit.
	for (char *at = name; (at = strpbrk(at, "/+")); at++)
		if (isdigit((unsigned char)at[1]))
			*at-- = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(generated_marks); i++) {
		char *mark = strstr(name, generated_marks[i]);
		char *rest = mark ? mark + strlen(generated_marks[i]) : NULL;
		if (rest && (*rest == '$' || isdigit((unsigned char)*rest)))
			*rest = '\0';
	}
	if (text_starts_with(name, "jdk/proxy")) {
		char *number = name + strlen("jdk/proxy"), *rest = number + strspn(number, DIGITS);
		memmove(number, rest, strlen(rest) + 1);
	}
}

static char *internal_name(const char *class_name, size_t length)
{
	char *name = xstrndup(class_name, length);
	replace_char(name, '.', '/');
	drop_per_run_parts(name);
	return name;
}

char *spelling_method(const char *class_name, const char *method)
{
	CLEANUP(free) char *name = internal_name(class_name, strlen(class_name));
	return xasprintf("%s%s%s", name, *name ? "." : "", method);
}

char *spelling_class(const char *class_name)
{
	size_t dimensions = strspn(class_name, "[");
	const char *element = class_name + dimensions;
	size_t length = strlen(element);
	if (*element == 'L' && element[length - 1] == ';') {
		element++;
		length -= 2;
	} else if (dimensions && length == 1) {
		for (size_t i = 0; i < ARRAY_SIZE(primitives); i++)
			if (class_name[dimensions] == primitives[i].code)
				element = primitives[i].name;
		length = strlen(element);
	}
	CLEANUP(free) char *name = internal_name(element, length);
	replace_char(name, '/', '.');

	struct char_vec spelled = {0};
	VEC_APPEND(&spelled, name, strlen(name));
	while (dimensions--)
		VEC_APPEND(&spelled, "[]", 2);
	VEC_PUSH(&spelled, '\0');
	return spelled.items;
}

// Turns "int[]" into "[I". `type` ends at a space, a comma or a bracket.
static void append_descriptor(struct char_vec *out, const char *type)
{
	size_t length = strcspn(type, "[ ,)");
	for (const char *at = type + length; text_starts_with(at, "[]"); at += 2)
		VEC_PUSH(out, '[');
	CLEANUP(free) char *name = internal_name(type, length);
	for (size_t i = 0; i < ARRAY_SIZE(primitives); i++) {
		if (text_equals(name, primitives[i].name)) {
			VEC_PUSH(out, primitives[i].code);
			return;
		}
	}
	VEC_PUSH(out, 'L');
	VEC_APPEND(out, name, strlen(name));
	VEC_PUSH(out, ';');
}

struct java_method {
	char *name, *signature;
};

// The JDK's own maps: "int pkg.Class.method(int, long)".
static bool parse_declaration(const char *text, struct java_method *ret)
{
	const char *space = strchr(text, ' '), *open = strchr(text, '(');
	if (!space || !open || space > open || !text_ends_with(text, ")") || strchr(text, ':'))
		return false;
	CLEANUP(free) char *class_name = xstrndup(space + 1, open - space - 1);
	char *dot = strrchr(class_name, '.');
	if (!dot || strchr(class_name, ' '))
		return false;
	*dot = '\0';

	struct char_vec signature = {0};
	VEC_PUSH(&signature, '(');
	for (const char *at = open + 1; *at != ')'; at += strspn(at, ", ")) {
		append_descriptor(&signature, at);
		at += strcspn(at, ",)");
	}
	VEC_PUSH(&signature, ')');
	append_descriptor(&signature, text);
	VEC_PUSH(&signature, '\0');
	*ret = (struct java_method){spelling_method(class_name, dot + 1), signature.items};
	return true;
}

// perf-map-agent's maps: "Lpkg/Class;::method" or "pkg.Class::method", perhaps with a signature.
static bool parse_agent_name(const char *text, struct java_method *ret)
{
	const char *colons = strstr(text, "::");
	if (!colons || colons == text)
		return false;
	bool descriptor = text[0] == 'L' && colons[-1] == ';';
	CLEANUP(free)
	char *class_name = xstrndup(text + descriptor, colons - text - 2 * descriptor);
	if (!descriptor && (!strpbrk(class_name, "./") || strpbrk(class_name, " :<")))
		return false;
	const char *rest = colons + strspn(colons, ":");
	CLEANUP(free) char *method = xstrndup(rest, strcspn(rest, "( "));
	rest += strlen(method);
	ret->name = spelling_method(class_name, method);
	ret->signature = *rest == '(' ? xstrndup(rest, strcspn(rest, " ")) : NULL;
	return true;
}

static bool add_java_frame(struct profile *profile, const char *text, enum frame_kind kind,
			   struct u32_vec *frames)
{
	struct java_method method;
	if (!parse_agent_name(text, &method) && !parse_declaration(text, &method))
		return false;
	struct frame_text frame = {
		.name = method.name, .signature = method.signature, .kind = kind};
	VEC_PUSH(frames, profile_add_frame_text(profile, &frame));
	free(method.name);
	free(method.signature);
	return true;
}

void spelling_add_jit_frames(struct profile *profile, const char *name, struct u32_vec *frames)
{
	enum frame_kind kind = FRAME_JAVA;
	for (const char *arrow; (arrow = strstr(name, "->")); kind = FRAME_INLINED) {
		CLEANUP(free) char *caller = xstrndup(name, arrow - name);
		if (!add_java_frame(profile, caller, kind, frames))
			break;
		name = arrow + 2;
	}
	if (add_java_frame(profile, name, kind, frames))
		return;
	// Other runtimes tag their names ("JS:", "py::"); HotSpot's stubs have no colon.
	struct frame_text other = {.name = name,
				   .kind = strchr(name, ':') ? FRAME_NATIVE : FRAME_STUB};
	VEC_PUSH(frames, profile_add_frame_text(profile, &other));
}

static size_t uuid_length(const char *text)
{
	static const size_t groups[] = {8, 4, 4, 4, 12};
	const char *at = text;
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++) {
		if ((i && *at++ != '-') || strspn(at, HEX_DIGITS) != groups[i])
			return 0;
		at += groups[i];
	}
	return at - text;
}

// Returns the length of the UUID, hex id or number that starts at `at`, or 0.
static size_t id_length(const char *name, const char *at)
{
	size_t length = strspn(at, DIGITS);
	if (at > name && isalnum((unsigned char)at[-1])) {
		// The digits in G1, C2 and log4j are part of a name, and are not numbers.
		bool is_name = at == name + 1 && isupper((unsigned char)*name) && at[length] == ' ';
		return is_name || isalpha((unsigned char)at[length]) ? 0 : length;
	}
	if (uuid_length(at))
		return uuid_length(at);
	size_t prefix = text_starts_with(at, "0x") ? 2 : 0;
	size_t hex = prefix + strspn(at + prefix, HEX_DIGITS);
	if (hex >= 4 && !isalnum((unsigned char)at[hex]) && (strcspn(at, DIGITS) < hex || hex >= 7))
		return hex;
	while (length && at[length] == '.' && isdigit((unsigned char)at[length + 1]))
		length += 1 + strspn(at + length + 1, DIGITS);
	return length;
}

char *spelling_pool(const char *thread_name)
{
	char *pool = xmalloc(strlen(thread_name) + 1), *out = pool;
	for (const char *at = thread_name; *at;) {
		size_t length = id_length(thread_name, at);
		*out++ = length ? 'N' : *at;
		at += length ? length : 1;
	}
	*out = '\0';
	return pool;
}

const char *spelling_without_package(const char *name)
{
	const char *simple = name;
	for (const char *at = name; *at && *at != '('; at++)
		if (*at == '/')
			simple = at + 1;
	return simple;
}

char *spelling_pool_of(const struct profile *profile, uint32_t labels)
{
	const char *pool = profile_label(profile, labels, LABEL_POOL);
	const char *thread = profile_label(profile, labels, LABEL_THREAD);
	if (pool)
		return xstrdup(pool);
	return thread ? spelling_pool(thread) : NULL;
}
