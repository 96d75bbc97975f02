// Turns mangled C++ and Rust symbols into the names that their programmers wrote. The readers of
// symbols and of DWARF call it. It keeps no state, so any thread may call it.
#pragma once

#include "base/intern.h"
#include "symbolizer/elf/elf.h"

// Returns the frame for a symbol, with its strings in `strings`. A symbol that is not mangled stays
// as it is.
struct elf_frame demangle_symbol(const char *symbol, struct intern *strings);
