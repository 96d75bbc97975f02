#include "base/alloc.h"
#include "base/clock.h"
#include "base/escape.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/recording_options.h"
#include "cli/top_screen.h"
#include "profile/model/recent.h"
#include "profile/model/request.h"

#define KEY_POLL_MS 30
#define DEFAULT_WINDOW_S 10
#define MAX_WINDOW_S 300
#define PLAIN_ROWS 20

struct top {
	struct recording recording;
	struct view view;
	uint64_t window_ns;
	struct top_choice choice;
	struct recent_windows seconds;
	struct profile *shown; // the sum of `seconds`, unless the table is paused
	struct profile *notes; // every warning so far
	char *busy_children;   // says that the target's children do the work, or is NULL
	struct top_table *table;
	struct top_screen *screen; // NULL without a terminal
	bool paused, quit, target_ended;
};

static void cleanup_top_clear(struct top *top)
{
	top_screen_destroy(top->screen);
	top_table_destroy(top->table);
	recent_windows_clear(&top->seconds);
	profile_destroy(top->shown);
	profile_destroy(top->notes);
	free(top->busy_children);
	top_choice_clear(&top->choice);
	view_clear(&top->view);
	recording_clear(&top->recording);
}

static const struct option_group top_options = {
	"Table",
	(const struct option_spec[]){
		{"window", 0, "DURATION",
		 "the table covers this much of the recent past (default 10s)",
		 FILLS_DURATION(struct top, window_ns), .bare_ns = NS_PER_S, .min = NS_PER_S,
		 .max = MAX_WINDOW_S * NS_PER_S, .out_of_range = "it must be from 1s to 5m"},
		{0},
	},
};

static struct error *rebuild(struct top *top)
{
	top_table_destroy(TAKE(top->table));
	return top_table_create(top->shown, &top->view, &top->choice, &top->table);
}

// The warning is given only once, because its figures would change with each second.
static void note_busy_children(struct top *top)
{
	CLEANUP(error_destroy)
	struct error *warning =
		top->busy_children ? NULL : busy_children_check(&top->recording.children);
	if (!warning)
		return;
	top->busy_children = xasprintf("Children do the work: %s.", warning->hint);
	profile_warn(top->notes, "%s; %s", warning->message, warning->hint);
}

static struct error *add_second(struct top *top, struct profile *second)
{
	note_busy_children(top);
	VEC_FOREACH(warning, &second->warnings)
		profile_warn(top->notes, "%s", *warning);
	// The self time of waits is all in the JDK's few blocking methods, so their total says
	// more.
	if (!top->shown)
		top->choice.by_total = event_holds_waits(&second->events.items[0]);
	recent_windows_add(&top->seconds, second);
	if (top->paused)
		return NULL;
	profile_destroy(top->shown);
	top->shown = recent_windows_sum(&top->seconds);
	profile_set_property(top->shown, PROPERTY_PROCESS, top->recording.title);
	if (top->view.slower_than)
		profile_set_property(top->shown, PROPERTY_AWAITS_REQUESTS, "true");
	return rebuild(top);
}

static const char *explain_no_rows(const struct top *top)
{
	if (top->choice.callee.count && !top->choice.threads)
		return "No callers.";
	if (view_selects(&top->view))
		return "No samples that the view options select.";
	if (top->busy_children)
		return top->busy_children;
	if (event_holds_waits(&top->shown->events.items[top->choice.event]))
		return "All waits are idle waits, which are hidden.";
	return "No samples yet. If the target is not busy, -e wall shows what it waits for.";
}

static void draw(struct top *top)
{
	const struct string_vec *warnings = &top->notes->warnings;
	CLEANUP(free) char *notice = NULL;
	size_t size = 0;
	FILE *out = open_memstream(&notice, &size);
	if (top->target_ended)
		fputs("The target has exited. These were its last seconds.", out);
	else if (top->paused)
		fputs("Paused.", out);
	else if (!top->table->rows.count)
		fputs(explain_no_rows(top), out);
	else if (warnings->count)
		escape_terminal(out, warnings->items[warnings->count - 1]);
	fclose(out);
	top_screen_draw(top->screen, top->table, size ? notice : NULL);
}

static struct error *take_keys(struct top *top)
{
	for (;;) {
		enum top_request request =
			top_screen_take_key(top->screen, top->table, &top->choice);
		top->quit = request == TOP_QUIT;
		if (request == TOP_NOTHING || top->quit)
			return NULL;
		if (request == TOP_NEXT_EVENT)
			top->choice.event = (top->choice.event + 1) % top->shown->events.count;
		top->view.idle ^= request == TOP_TOGGLE_IDLE;
		top->paused ^= request == TOP_TOGGLE_PAUSE;
		struct error *err = request == TOP_DRAW ? NULL : rebuild(top);
		if (err)
			return err;
		draw(top);
	}
}

static struct error *print_table(struct top *top)
{
	printf("%s\n%s\n", top->table->summary, top->table->heading);
	for (size_t i = 0; i < MIN(top->table->rows.count, PLAIN_ROWS); i++) {
		CLEANUP(free) char *line = top_row_line(&top->table->rows.items[i], SIZE_MAX);
		puts(line);
	}
	if (!top->table->rows.count)
		puts(explain_no_rows(top));
	putchar('\n');
	return fflush(stdout) == 0 ? NULL : error_create("cannot write to standard output");
}

static struct error *show_second(struct top *top, struct profile *second)
{
	struct error *err = add_second(top, second);
	if (err || !top->screen)
		return err ?: print_table(top);
	if (top->recording.launch.pid)
		top_screen_forget(top->screen);
	draw(top);
	return NULL;
}

static struct error *show_last_second(struct top *top)
{
	struct profile *second = NULL;
	top->target_ended = recording_is_over(&top->recording);
	return recording_stop(&top->recording, &second) ?: show_second(top, second);
}

static struct error *sample_until(struct top *top, uint64_t deadline_ns)
{
	struct error *err = NULL;
	while (!err && !top->quit && !recording_is_over(&top->recording)) {
		uint64_t now_ns = clock_monotonic_ns();
		if (now_ns >= deadline_ns)
			break;
		err = recording_run(&top->recording,
				    top->screen ? MIN(deadline_ns, now_ns + KEY_POLL_MS * NS_PER_MS)
						: deadline_ns);
		if (!err && top->screen)
			err = take_keys(top);
	}
	return err;
}

// After the recording has ended, the last table stays on the screen and the keys still work.
static struct error *linger(struct top *top, uint64_t end_ns)
{
	struct error *err = NULL;
	while (!err && !top->quit && !top->recording.interrupted && clock_monotonic_ns() < end_ns) {
		recording_await_signal(&top->recording, KEY_POLL_MS);
		err = take_keys(top);
	}
	return err;
}

static struct error *watch(struct top *top)
{
	struct recording *recording = &top->recording;
	uint64_t now_ns = clock_monotonic_ns(), duration_ns = recording->timing.duration_ns;
	uint64_t end_ns = duration_ns ? now_ns + duration_ns : UINT64_MAX;
	// An empty table is shown at once, so that the screen and the keys work from the start.
	struct error *err =
		top->screen ? show_second(top, recording_close_window(recording)) : NULL;
	for (bool last = false; !err && !last;) {
		now_ns = MIN(MAX(now_ns + NS_PER_S, clock_monotonic_ns()), end_ns);
		err = sample_until(top, now_ns);
		if (err || top->quit)
			return err;
		last = now_ns >= end_ns || recording_is_over(recording);
		err = last ? show_last_second(top)
			   : show_second(top, recording_close_window(recording));
	}
	return err || !top->screen || !isatty(STDIN_FILENO) ? err : linger(top, end_ns);
}

static struct error *start(struct top *top, const struct arguments *arguments)
{
	if (top->view.by.time)
		return error_usage("top shows the present, so it has no --by time");
	if (top->view.from || top->view.to)
		return error_hint(error_usage("top shows the present, so it has no --from or --to"),
				  "--window sets how far back it looks");
	if (top->view.ttsp)
		return error_hint(error_usage("top keeps no times, so it has no --ttsp"),
				  "use `smolder record --ttsp`");
	// A thread is a row of its own list here, not a root frame.
	top->choice.threads = top->view.threads;
	top->view.threads = false;
	top->view.merge_processes = true;
	top->seconds.limit = top->window_ns / NS_PER_S;
	top->recording.needs_windows = true;
	top->recording.options.lines = top->view.lines;
	struct error *err = recording_take_arguments(&top->recording, arguments, &top->view);
	err = err ?: recording_start(&top->recording);
	return err || !isatty(STDOUT_FILENO) ? err : top_screen_create(&top->screen);
}

static struct error *run(int argc, char **argv, int *status)
{
	CLEANUP(top_clear)
	struct top top = {.recording = RECORDING_INIT,
			  .window_ns = DEFAULT_WINDOW_S * NS_PER_S,
			  .notes = profile_create(RESOLUTION_NONE)};
	CLEANUP(arguments_clear) struct arguments arguments = {0};
	struct recording *recording = &top.recording;
	void *states[] = {&recording->options, &recording->options, &recording->timing, &top,
			  &top.view};
	struct error *err = command_parse(&top_command, states, argc, argv, &arguments);
	err = err ?: start(&top, &arguments);
	err = err ?: watch(&top);
	top_screen_destroy(TAKE(top.screen));
	output_warnings(top.notes);
	if (!err && recording->launch.released && !recording->launch.ended)
		fputs("Waiting for the command to end.\n", stderr);
	recording_end(recording, err, status);
	return err;
}

const struct command top_command = {
	.name = "top",
	.summary = "show a live table of the hottest methods",
	.usage =
		"[options] PID... | --name REGEX | --cgroup PATH | --pod NAME | -a | -- COMMAND...",
	.description =
		"Shows the methods that took the most time in the last seconds, and refreshes\n"
		"the table each second. If the output is not a terminal, it prints one table a\n"
		"second. With -t, it starts on the list of threads.\n"
		"\n"
		"Up and Down choose a row. Enter opens a method's callers or a thread's methods,\n"
		"and Esc goes back. The key s sorts by self or by total, t switches between\n"
		"threads and methods, e shows the next event, i shows or hides idle time, p\n"
		"pauses, and q quits.\n",
	.examples = "  sudo smolder top 4711                    what uses its CPU\n"
		    "  sudo smolder top -e wall --name Shop     what it waits for\n"
		    "  sudo smolder top -d 60 4711 > top.log\n",
	.groups = {&target_option_group, &capture_option_group, &timing_option_group, &top_options,
		   &view_options},
	.run = run,
};
