#include "base/text.h"
#include "cli/capture_options.h"
#include "cli/command.h"
#include "record/doctor.h"

// Events with the same obstacle share a paragraph.
static void print_unavailable(struct event_listing_vec *listings)
{
	VEC_FOREACH(first, listings) {
		const char *obstacle = first->obstacle;
		if (!obstacle)
			continue;
		printf("\nNot here, because %s:\n ", obstacle);
		int column = 1;
		VEC_FOREACH(listing, listings) {
			if (!listing->obstacle || !text_equals(listing->obstacle, obstacle))
				continue;
			if (column + strlen(listing->name) > 78)
				column = printf("\n ") - 1;
			column += printf(" %s", listing->name);
			listing->obstacle = NULL;
		}
		putchar('\n');
	}
}

static struct error *run(int argc, char **argv, UNUSED int *status)
{
	CLEANUP(arguments_clear) struct arguments arguments = {0};
	pid_t pid = 0;
	struct error *err = command_parse(&list_command, NULL, argc, argv, &arguments);
	err = err ?: optional_pid_operand(&arguments, &pid);
	if (err)
		return err;

	CLEANUP(vec_free) struct event_listing_vec listings = {0};
	doctor_list_events(pid, &listings);
	puts("Events for -e:");
	VEC_FOREACH(listing, &listings)
		if (!listing->obstacle)
			printf("  %-26s%s\n", listing->name, listing->summary);
	print_unavailable(&listings);
	if (!doctor_has_privileges())
		puts("\nOnly itimer, rss, heap and retained work without root, and only on your "
		     "own\n"
		     "processes. For the others, run smolder with sudo.");
	return NULL;
}

const struct command list_command = {
	.name = "list",
	.summary = "list the events that can be recorded on this machine",
	.usage = "[PID]",
	.description =
		"Lists the events that -e can record on this machine and, if you give a PID, in\n"
		"that process. Other hardware counters can be given by their names in libpfm4,\n"
		"or as rNNNN.\n",
	.examples = "  smolder list\n"
		    "  smolder list 4711\n",
	.run = run,
};
