// Reads the names and the line table of a Java method. names.c and perf_map.c call it, on the
// thread that owns the JVM's handle.
#pragma once

#include "symbolizer/hotspot/hotspot.h"

struct java_method {
	char *class_name; // java/lang/String
	char *name;
	char *signature; // (I)V
	char *file;	 // or NULL
	uint8_t *lines;	 // compressed, as the JVM has them
	size_t lines_size;
	int unsigned5_bias;
	uint64_t address;
	uint32_t identity; // of these names, whatever the address holds by now
};

// After a class is unloaded, another method can get the same address. The identity tells them
// apart: it is 16 random bits from the class's name, above the index of the method's name. It is 0
// if there is no Method.
uint32_t method_identity(const struct hotspot *jvm, uint64_t address);

// Returns NULL if the address holds no Method.
struct java_method *method_read(const struct hotspot *jvm, uint64_t address);
void method_destroy(struct java_method *method);
DEFINE_CLEANUP(method_destroy, struct java_method *)

// Returns the source line of a bytecode, or 0.
uint32_t method_line(const struct java_method *method, uint32_t bytecode_index);
