// C++ and Rust symbols as their programmers wrote them.
#pragma once

#include "base/intern.h"
#include "symbolizer/elf/elf.h"

// The frame for a symbol, with its strings in `strings`. What is not mangled stays as it is.
struct elf_frame demangle_symbol(const char *symbol, struct intern *strings);
