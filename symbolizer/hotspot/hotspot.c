#include "symbolizer/hotspot/hotspot.h"

#include "base/alloc.h"
#include "base/unicode.h"

#include <errno.h>
#include <string.h>

struct hotspot {
	struct memory memory;
	struct vmstructs *tables;
	struct layout layout;
	char release[128];
};

static struct error *still_starting(void)
{
	struct error *err = error_create("the JVM has not started yet");
	err->errnum = EAGAIN;
	return err;
}

static struct error *read_tables(struct hotspot *jvm, uint64_t libjvm)
{
	vmstructs_destroy(TAKE(jvm->tables));
	struct error *err = vmstructs_read(&jvm->memory, libjvm, &jvm->tables);
	if (err)
		return err;
	// libjvm's constructors fill the tables, long before the first thread is counted. If the
	// tables have other static fields but lack this count, layout_read refuses them.
	struct vm_field count = vmstructs_field(jvm->tables, "Threads::_number_of_threads");
	struct vm_field other =
		vmstructs_field(jvm->tables, "StubRoutines::_call_stub_return_address");
	if (!hotspot_read(jvm, 0, count.exists ? count : other))
		return still_starting();
	return layout_read(jvm->tables, &jvm->memory, &jvm->layout);
}

struct error *hotspot_open(struct memory memory, uint64_t libjvm, struct hotspot **ret)
{
	CLEANUP(hotspot_destroy) struct hotspot *jvm = xcalloc(1, sizeof(*jvm));
	jvm->memory = memory;
	struct error *err = read_tables(jvm, libjvm);
	// The JVM may have gone all the way from loading to running while we read.
	if (err && err->errnum != EAGAIN && error_discard(err))
		err = read_tables(jvm, libjvm);
	if (err)
		return err;
	memory_string(&memory, hotspot_read(jvm, 0, jvm->layout.release), jvm->release,
		      sizeof(jvm->release));
	*ret = TAKE(jvm);
	return NULL;
}

void hotspot_destroy(struct hotspot *jvm)
{
	if (!jvm)
		return;
	vmstructs_destroy(jvm->tables);
	free(jvm);
}

struct hotspot *hotspot_borrow(const struct hotspot *jvm, struct memory memory)
{
	struct hotspot *copy = xmemdup(jvm, sizeof(*jvm));
	copy->memory = memory;
	return copy;
}

const struct memory *hotspot_memory(const struct hotspot *jvm)
{
	return &jvm->memory;
}

const struct vmstructs *hotspot_tables(const struct hotspot *jvm)
{
	return jvm->tables;
}

const struct layout *hotspot_layout(const struct hotspot *jvm)
{
	return &jvm->layout;
}

const char *hotspot_release(const struct hotspot *jvm)
{
	return jvm->release;
}

bool hotspot_flag(const struct hotspot *jvm, const char *name)
{
	uint64_t address = vmstructs_flag(jvm->tables, name);
	return address && memory_integer(&jvm->memory, address, 1);
}

uint32_t hotspot_number_flag(const struct hotspot *jvm, const char *name)
{
	uint64_t address = vmstructs_flag(jvm->tables, name);
	return address ? memory_integer(&jvm->memory, address, 4) : 0;
}

char *hotspot_symbol(const struct hotspot *jvm, uint64_t symbol)
{
	size_t length = symbol ? hotspot_read(jvm, symbol, jvm->layout.symbol.length) : 0;
	CLEANUP(free) char *text = xcalloc(length + 1, 1);
	// A Symbol is modified UTF-8, which has no zero bytes.
	if (!length ||
	    !memory_read(&jvm->memory, text, length, symbol + jvm->layout.symbol.body.offset) ||
	    strlen(text) != length)
		return NULL;
	return unicode_decode(text, length, UNICODE_MODIFIED_UTF8, &(struct byte_vec){0});
}

char *hotspot_class_name(const struct hotspot *jvm, uint64_t klass)
{
	return klass ? hotspot_symbol(jvm, hotspot_read(jvm, klass, jvm->layout.klass.name)) : NULL;
}
