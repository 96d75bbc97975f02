// Finds the fields through which BPF and user space read a JVM's virtual threads. It is called once
// for each handle of a JVM, on the thread that owns the handle.
#pragma once

#include "bpf/abi/virtual_thread.h"
#include "runtime/hotspot/heap.h"

// The result is all zero before JDK 21, and while the JVM has not loaded the classes yet.
struct virtual_layout virtual_layout_read(const struct heap *heap);
