// Escapes names for each kind of output, because a target chooses its own frame and thread names.
// Broken UTF-8 becomes U+FFFD. Formats and commands call it, from any thread.
#pragma once

#include <stddef.h>
#include <stdio.h>

// Control characters become '?', so that a name cannot move the cursor or start a line.
void escape_terminal(FILE *out, const char *text);
// Escapes element content and quoted attributes, in XML and HTML.
void escape_xml(FILE *out, const char *text);

// Returns the length of the valid UTF-8 character that starts `text`, or 0 if there is none. `size`
// must be above 0.
size_t utf8_char_length(const char *text, size_t size);
#define UTF8_REPLACEMENT "\xef\xbf\xbd"
