#include "symbolizer/elf/demangle.h"

#include "base/text.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

typedef int demangler(const char *symbol, int options, demangle_callbackref append, void *context);

struct demangled {
	jmp_buf overflow;
	size_t length;
	char text[4096];
};

// Back references let a short symbol expand to terabytes, and libiberty has no other way to stop.
static void append(const char *piece, size_t length, void *context)
{
	struct demangled *out = context;
	if (length >= sizeof(out->text) - out->length)
		longjmp(out->overflow, 1);
	memcpy(out->text + out->length, piece, length);
	out->length += length;
	out->text[out->length] = '\0';
}

static bool demangle(demangler *run, const char *symbol, int options, struct demangled *out)
{
	out->length = 0;
	if (setjmp(out->overflow))
		return false;
	return run(symbol, options, append, out) && out->length;
}

static const char *parameters_of(const char *symbol, const char *name, struct intern *strings)
{
	struct demangled whole;
	if (!demangle(cplus_demangle_v3_callback, symbol, DMGL_PARAMS | DMGL_RET_DROP, &whole) ||
	    !text_starts_with(whole.text, name))
		return NULL;
	char *parameters = whole.text + strlen(name), *clone = strstr(parameters, " [clone ");
	if (clone)
		*clone = '\0';
	return *parameters == '(' ? intern_string(strings, parameters) : NULL;
}

struct elf_frame demangle_symbol(const char *symbol, struct intern *strings)
{
	struct demangled out;
	// Rust goes first, because its older symbols are valid C++ ones too.
	if (demangle(rust_demangle_callback, symbol, 0, &out))
		return (struct elf_frame){.name = intern_string(strings, out.text),
					  .mangled = true};
	if (!demangle(cplus_demangle_v3_callback, symbol, 0, &out))
		return (struct elf_frame){.name = intern_string(strings, symbol)};
	return (struct elf_frame){
		.name = intern_string(strings, out.text),
		.parameters = parameters_of(symbol, out.text, strings),
		.mangled = true,
	};
}
