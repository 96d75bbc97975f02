#include "agent/service_name.h"

#include "base/alloc.h"
#include "base/text.h"
#include "runtime/runtime.h"

#include <ctype.h>

static char *trim(char *text)
{
	while (isspace((unsigned char)*text))
		text++;
	for (size_t end = strlen(text); end && isspace((unsigned char)text[end - 1]);)
		text[--end] = '\0';
	return text;
}

// As in W3C Baggage, a '+' stays, and so does a '%' without two digits.
static char *percent_decode(const char *text)
{
	char *decoded = xstrdup(text), *to = decoded;
	for (; *text; text++) {
		if (*text == '%' && isxdigit((unsigned char)text[1]) &&
		    isxdigit((unsigned char)text[2])) {
			*to++ = (char)strtoul((char[]){text[1], text[2], '\0'}, NULL, 16);
			text += 2;
		} else {
			*to++ = *text;
		}
	}
	*to = '\0';
	return decoded;
}

char *resource_attribute_find(const char *attributes, const char *key)
{
	CLEANUP(free) char *copy = xstrdup(attributes ?: "");
	const char *last = NULL;
	for (char *rest = copy, *value; (value = strsep(&rest, ","));)
		if (text_equals(trim(strsep(&value, "=")), key) && value)
			last = trim(value);
	return last && *last ? percent_decode(last) : NULL;
}

static char *from_variable(const struct service_clues *clues, const char *name)
{
	return xstrdup(environment_get(&clues->environment, name) ?: "");
}

// As in OpenTelemetry's Java SDK, the property replaces the whole variable.
static char *find_attribute(const struct service_clues *clues, const char *key)
{
	CLEANUP(free)
	char *property = runtime_property(clues->facts->pid, "otel.resource.attributes");
	return resource_attribute_find(
		property ?: environment_get(&clues->environment, "OTEL_RESOURCE_ATTRIBUTES"), key);
}

static char *from_otel_property(const struct service_clues *clues)
{
	return runtime_property(clues->facts->pid, "otel.service.name");
}

static char *from_otel_env(const struct service_clues *clues)
{
	return from_variable(clues, "OTEL_SERVICE_NAME");
}

static char *from_otel_resource(const struct service_clues *clues)
{
	return find_attribute(clues, "service.name");
}

static char *from_spring(const struct service_clues *clues)
{
	return runtime_property(clues->facts->pid, "spring.application.name")
		       ?: from_variable(clues, "SPRING_APPLICATION_NAME");
}

static char *from_workload(const struct service_clues *clues)
{
	return kubelet_workload_of(clues->kubernetes.pod, clues->host);
}

static char *from_unit(const struct service_clues *clues)
{
	return xstrdup(clues->cgroups.unit);
}

static char *from_main(const struct service_clues *clues)
{
	return runtime_main_name(clues->facts->pid);
}

static char *from_process(const struct service_clues *clues)
{
	return xstrdup(clues->facts->name);
}

static const struct service_source {
	const char *name;
	// The caller frees the name, which is NULL or empty if the source knows none.
	char *(*find)(const struct service_clues *clues);
} sources[] = {
	{"otel-property", from_otel_property},
	{"otel-env", from_otel_env},
	{"otel-resource", from_otel_resource},
	{"spring", from_spring},
	{"workload", from_workload},
	{"unit", from_unit},
	{"main", from_main},
	{"process", from_process},
};

static const struct service_source *source_named(char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(sources); i++)
		if (!strcasecmp(sources[i].name, trim(name)))
			return &sources[i];
	return NULL;
}

struct error *service_sources_check(const char *list)
{
	CLEANUP(free) char *copy = xstrdup(list);
	for (char *rest = copy, *name; (name = strsep(&rest, ","));) {
		if (source_named(name))
			continue;
		const char *names[ARRAY_SIZE(sources)];
		for (size_t i = 0; i < ARRAY_SIZE(sources); i++)
			names[i] = sources[i].name;
		CLEANUP(free) char *all = text_join(names, ARRAY_SIZE(names), ",");
		return error_hint(error_usage("'%s' is not a source of service names", name),
				  "list some of these, the preferred one first: %s", all);
	}
	return NULL;
}

char *service_name_find(const char *list, const struct service_clues *clues)
{
	CLEANUP(free) char *copy = xstrdup(list);
	for (char *rest = copy, *name; (name = strsep(&rest, ","));) {
		CLEANUP(free) char *found = source_named(name)->find(clues);
		if (found && *found)
			return TAKE(found);
	}
	return from_process(clues);
}

char *service_version_find(const struct service_clues *clues)
{
	return find_attribute(clues, "service.version");
}
