#include "jvm/identity.h"

#include "base/text.h"
#include "jvm/perf_data.h"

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

struct error *jvm_identity_read(pid_t pid, struct jvm_identity *ret)
{
	*ret = (struct jvm_identity){0};
	CLEANUP(perf_data_clear) struct perf_data data;
	struct error *err = perf_data_read(pid, &data);
	if (!err)
		identify_by_counters(&data, ret);
	return err;
}
