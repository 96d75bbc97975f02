// Gives a program its cookie on a kernel without attach cookies, through bpf/relay/relay.bpf.c.
// The events call it whenever they attach a program, on the capture thread.
#pragma once

#include "capture/kernel/programs.h"

struct relay;
DEFINE_VEC(relay_vec, struct relay *)

// Call it with what you would attach. Where the kernel has cookies it changes nothing. Elsewhere it
// replaces both, with a relay that joins `relays`, and with 0. All of `relays` must be for one
// program, and must outlive their links.
MUST_CHECK struct error *relays_substitute(struct relay_vec *relays, struct programs *programs,
					   struct bpf_program **program, uint64_t *cookie);
void relays_clear(struct relay_vec *relays);
