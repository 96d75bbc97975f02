// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Asks the kernel for the name of one of its own addresses. The program is attached to nothing: the
// loader runs it, from user/capture/kernel/symbols.c.

#include "bpf/program.h"

char kernel_name[512]; // the kernel's KSYM_NAME_LEN

SEC("raw_tp")
int name_kernel_address(__u64 *address)
{
	BPF_SNPRINTF(kernel_name, sizeof(kernel_name), "%ps", *address);
	return 0;
}
