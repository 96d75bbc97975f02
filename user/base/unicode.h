// Decodes the encodings that Java and Windows use into UTF-8. The readers of a live JVM, of JFR
// files and of text files call it. It keeps no state, so any thread may call it.
#pragma once

#include "base/reader.h"
#include "base/vec.h"

enum unicode_encoding {
	UNICODE_LATIN1,
	UNICODE_UTF16_LE,
	UNICODE_UTF16_BE,
	// The JVM's: NUL takes two bytes, and each half of a surrogate pair takes three. Standard
	// UTF-8 is accepted too, because JFR files hold both under one tag.
	UNICODE_MODIFIED_UTF8,
};

#define UNICODE_MAX_UTF8_SIZE 4

// Consumes one character of a text that is not at its end. Half a surrogate pair, or a byte that
// starts no character, gives U+FFFD.
uint32_t unicode_read(struct reader *text, enum unicode_encoding encoding);

// Writes a character as UTF-8, and returns its size.
size_t unicode_put(uint32_t code, char to[UNICODE_MAX_UTF8_SIZE]);

// Replaces the contents of `ret` with the text as a C string in UTF-8, and returns that string.
// A NUL in the text becomes U+FFFD, as it does in every string of a profile.
char *unicode_decode(const void *text, size_t size, enum unicode_encoding encoding,
		     struct byte_vec *ret);
