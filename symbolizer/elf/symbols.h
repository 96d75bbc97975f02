// Looks functions up in an ELF file's symbol tables, by address or by name. It keeps 12 bytes for
// each function, and leaves the names in the file. elf.c and plt.c call it, on the thread that uses
// the file.
#pragma once

#include "symbolizer/elf/image.h"

// One .symtab or .dynsym.
struct symbol_source {
	const struct elf_image *image;
	enum section_id section;
};

// A longer name is cut.
struct symbol_name {
	char text[2048];
};

// Reads the name at an offset in the source's strings, without its version. Returns false if it is
// empty.
bool symbol_source_name(const struct symbol_source *source, uint32_t offset,
			struct symbol_name *ret);
// A `name` that ends in '*' is a prefix.
bool symbol_source_find(const struct symbol_source *source, const char *name, uint64_t *address);
// Visits every symbol that symbol_source_find could find, until `visit` returns false.
void symbol_source_each(const struct symbol_source *source, const char *name,
			bool (*visit)(void *context, const char *name, const Elf64_Sym *symbol),
			void *context);

struct function_table;

// Makes a table of the functions of one or two sources that lie in the code of `program`. The
// images must outlive it.
struct function_table *function_table_create(const struct elf_image *program,
					     const struct symbol_source *sources, size_t count);
void function_table_destroy(struct function_table *table);

// Finds the function that holds the address, without reading the file.
bool function_table_find(const struct function_table *table, uint64_t address, size_t *index);
// Gives the function's name. Among its aliases, it picks the name that a programmer would write.
bool function_table_name(const struct function_table *table, size_t index, struct symbol_name *ret);
