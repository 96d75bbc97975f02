#include "base/text.h"
#include "cli/capture_options.h"
#include "cli/command.h"
#include "record/perfmap_export.h"

struct perfmap_arguments {
	const char *path; // or NULL
	bool unfold;
};

static const struct option_group perfmap_options = {
	"Options",
	(const struct option_spec[]){
		{"file", 'f', "FILE", "write the map to this file instead; - is standard output",
		 FILLS_STRING(struct perfmap_arguments, path)},
		{"unfold", 0, NULL, "name inlined methods too, as outer->inner",
		 FILLS_FLAG(struct perfmap_arguments, unfold)},
		{0},
	},
};

static struct error *write_for_perf(pid_t pid, bool unfold)
{
	struct exported_perfmap map;
	struct error *err = perfmap_export_for_perf(pid, unfold, &map);
	if (!err)
		fprintf(stderr, "Wrote %zu entries to /tmp/%s%s\n", map.entries, map.name,
			map.in_container ? " in the JVM's container" : "");
	return err;
}

static struct error *run(int argc, char **argv, UNUSED int *status)
{
	CLEANUP(arguments_clear) struct arguments arguments = {0};
	struct perfmap_arguments request = {0};
	pid_t pid = 0;
	struct error *err =
		command_parse(&perfmap_command, (void *[]){&request}, argc, argv, &arguments);
	err = err ?: optional_pid_operand(&arguments, &pid);
	if (!err && !pid)
		err = error_hint(error_usage("perfmap needs the pid of a JVM"),
				 "`smolder ps` lists the JVMs");
	if (err)
		return err;
	if (!request.path)
		return write_for_perf(pid, request.unfold);
	return perfmap_export(pid, request.unfold,
			      text_equals(request.path, "-") ? "/dev/stdout" : request.path);
}

const struct command perfmap_command = {
	.name = "perfmap",
	.summary = "write a JVM's perf map, for use with perf",
	.usage = "[options] PID",
	.description =
		"Reads the names of a JVM's compiled code from outside the process, and writes\n"
		"them to perf-PID.map in the JVM's own /tmp, where perf looks for them. Run it\n"
		"right after `perf record`, because the JVM keeps replacing its code. Smolder\n"
		"itself needs no such map.\n",
	.examples = "  sudo perf record -g -p 4711 -- sleep 30 && sudo smolder perfmap 4711\n"
		    "  smolder perfmap --unfold -f - 4711 | grep Cart\n",
	.groups = {&perfmap_options},
	.run = run,
};
