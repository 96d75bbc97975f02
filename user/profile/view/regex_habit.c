#include "profile/view/regex_habit.h"

#include "base/alloc.h"
#include "base/text.h"

static bool matches_a_frame(const struct profile *profile, const char *pattern)
{
	for (uint32_t id = 1; id < intern_count(&profile->frames); id++) {
		struct frame_text frame = profile_frame_text(profile, id);
		CLEANUP(free) char *dotted = view_spell(&(struct view){.dot = true}, &frame);
		if (text_matches(frame.name, pattern) || text_matches(dotted, pattern))
			return true;
	}
	return false;
}

static struct error *check(const struct profile *profile, const char *option,
			   const struct string_vec *patterns)
{
	VEC_FOREACH(pattern, patterns) {
		// For a text that can only be a regular expression, the command line has already
		// added the matching patterns.
		if (!strstr(*pattern, ".*") || text_starts_with(*pattern, ".*") ||
		    strpbrk(*pattern, "\\|") || matches_a_frame(profile, *pattern))
			continue;
		CLEANUP(free) char *wider = xstrdup(*pattern);
		for (char *dot; (dot = strstr(wider, ".*"));)
			memmove(dot, dot + 1, strlen(dot));
		if (matches_a_frame(profile, wider))
			return error_hint(
				error_create("%s '%s' matches no frame, because a pattern is not a "
					     "regular expression, and its dot matches only a dot",
					     option, *pattern),
				"write `%s '%s'`", option, wider);
	}
	return NULL;
}

struct error *regex_habit_explain(const struct profile *profile, const struct view *view)
{
	return check(profile, "-I", &view->include) ?: check(profile, "-X", &view->exclude);
}
