// Decides where a command's profile goes (-f, -o) and writes it there, the same way for every
// command. Commands call this module on the main thread.
#pragma once

#include "base/file_name.h"
#include "cli/options.h"
#include "format/format.h"

// This group fills a `struct view`.
extern const struct option_group view_options;
// This group fills a `struct outputs`.
extern const struct option_group output_options;

struct output {
	char *path; // with %p and %t filled in; NULL for standard output
	const struct format *format;
};

// Zero-initialise, parse the options into it, then call outputs_prepare.
struct outputs {
	struct string_vec paths; // -f
	const char *format_name; // -o
	struct file_naming names;
	VEC(struct output) prepared;
};

// Picks the formats and checks that each file can be written, so that a bad path fails before
// the work starts. `pid` replaces %p.
MUST_CHECK struct error *outputs_prepare(struct outputs *outputs, pid_t pid);
// Returns a usage error if an output would replace one of these files. "-" is standard input.
MUST_CHECK struct error *outputs_spare_inputs(const struct outputs *outputs,
					      const struct string_vec *inputs);
// Returns a usage error if no prepared output can show what the view asks for.
MUST_CHECK struct error *outputs_check_view(const struct outputs *outputs, const struct view *view);
// The coarsest resolution with which the profile serves every output and the view.
uint64_t outputs_resolution_ns(const struct outputs *outputs, const struct view *view);
// Prints the profile's warnings, and then writes every output, even after one has failed. An
// existing file is replaced only by a complete new file. An empty selection gets a warning.
MUST_CHECK struct error *outputs_write(const struct outputs *outputs, const struct profile *profile,
				       const struct view *view);
// Writes something other than a profile through `write`, and replaces a file just as safely.
MUST_CHECK struct error *output_write(const struct output *output,
				      struct error *(*write)(const void *context, FILE *out),
				      const void *context);
// These two print to standard error.
void output_warning(const struct error *warning);
void output_warnings(const struct profile *profile);
void outputs_clear(struct outputs *outputs);
#define cleanup_outputs_clear outputs_clear
