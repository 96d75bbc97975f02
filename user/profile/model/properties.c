// Merges the properties of profiles, so that the result never describes only one of its parts.
#include "base/alloc.h"
#include "base/text.h"
#include "profile/model/profile.h"

#define JVM_SEPARATOR " and "
// The names of more JVMs do not fit in a title.
#define MAX_JVMS 4

static bool holds(const struct string_vec *list, const char *text)
{
	VEC_FOREACH(item, list)
		if (text_equals(*item, text))
			return true;
	return false;
}

static int compare_versions(const void *a, const void *b)
{
	return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

// Either side may name several JVMs already. Returns NULL if there are too many.
static char *join_jvms(const char *known, const char *added)
{
	CLEANUP(free) char *both = xasprintf("%s" JVM_SEPARATOR "%s", known, added);
	CLEANUP(vec_free) struct string_vec jvms = {0};
	for (char *jvm = both, *end; jvm; jvm = end ? end + strlen(JVM_SEPARATOR) : NULL) {
		end = strstr(jvm, JVM_SEPARATOR);
		if (end)
			*end = '\0';
		if (!holds(&jvms, jvm))
			VEC_PUSH(&jvms, jvm);
		if (jvms.count > MAX_JVMS)
			return NULL;
	}
	VEC_SORT(&jvms, compare_versions);
	return text_join(jvms.items, jvms.count, JVM_SEPARATOR);
}

static void drop_property(struct profile *profile, const char *key)
{
	size_t kept = 0;
	VEC_FOREACH(property, &profile->properties)
		if (!text_equals(property->key, key))
			profile->properties.items[kept++] = *property;
	profile->properties.count = kept;
	if (!holds(&profile->conflicting_properties, key))
		VEC_PUSH(&profile->conflicting_properties, profile_keep_string(profile, key));
}

void profile_merge_property(struct profile *profile, const char *key, const char *value)
{
	const char *known = profile_property(profile, key);
	if (!known) {
		if (!holds(&profile->conflicting_properties, key))
			profile_set_property(profile, key, value);
		return;
	}
	if (text_equals(known, value))
		return;
	// Other properties become fields such as OTLP's host.name, where a list would be wrong.
	CLEANUP(free) char *all = text_equals(key, PROPERTY_JVM) ? join_jvms(known, value) : NULL;
	if (all)
		profile_set_property(profile, key, all);
	else
		drop_property(profile, key);
}

void profile_merge_properties(struct profile *to, const struct profile *from)
{
	VEC_FOREACH(key, &from->conflicting_properties)
		if (!profile_property(from, *key))
			drop_property(to, *key);
	VEC_FOREACH(property, &from->properties)
		profile_merge_property(to, property->key, property->value);
}
