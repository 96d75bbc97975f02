#include "runtime/hotspot/identity.h"

#include "base/text.h"
#include "proc/process.h"
#include "runtime/hotspot/open.h"
#include "runtime/hotspot/perf_data.h"

static void identify_by_counters(const struct perf_data *data, struct jvm_identity *identity)
{
	snprintf(identity->version, sizeof(identity->version), "%s",
		 perf_data_text(data, "java.property.java.version"));
	identity->feature =
		atoi(identity->version + (text_starts_with(identity->version, "1.") ? 2 : 0));
	const char *command = perf_data_text(data, "sun.rt.javaCommand");
	snprintf(identity->command, sizeof(identity->command), "%.*s", (int)strcspn(command, " "),
		 command);
	identity->started = perf_data_number(data, "sun.rt.createVmEndTime");
	identity->attach_disabled = perf_data_text(data, "sun.rt.jvmCapabilities")[0] == '0';
	const char *arguments = perf_data_text(data, "java.rt.vmArgs");
	identity->reduced_signals = text_matches(arguments, "*-Xrs") ||
				    strstr(arguments, "-Xrs ") ||
				    strstr(arguments, "-XX:+ReduceSignalUsage");
}

static struct error *identify_by_memory(pid_t pid, struct jvm_identity *identity)
{
	CLEANUP(hotspot_destroy) struct hotspot *jvm = NULL;
	struct error *err = jvm_open(pid, &jvm);
	if (err)
		return err;
	identity->feature = hotspot_version(jvm);
	// JDK 8 numbers its JVM 25.UPDATE.
	const char *release = hotspot_release(jvm), *dot = strchr(release, '.');
	bool is_update = identity->feature == 8 && dot;
	release = is_update ? dot + 1 : release;
	snprintf(identity->version, sizeof(identity->version), "%s%.*s", is_update ? "1.8.0_" : "",
		 (int)strcspn(release, "+-"), release);
	// The Service Thread is among the last threads that a JVM starts.
	identity->started = process_has_thread(pid, "Service Thread");
	identity->attach_disabled = hotspot_flag(jvm, "DisableAttachMechanism");
	identity->reduced_signals = hotspot_flag(jvm, "ReduceSignalUsage");
	return NULL;
}

struct error *jvm_identity_read(pid_t pid, struct jvm_identity *ret)
{
	*ret = (struct jvm_identity){0};
	CLEANUP(perf_data_clear) struct perf_data data;
	if (error_discard(perf_data_read(pid, &data)))
		return identify_by_memory(pid, ret);
	identify_by_counters(&data, ret);
	return NULL;
}
