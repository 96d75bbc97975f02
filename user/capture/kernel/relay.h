// Gives a program its cookie on a kernel without attach cookies, through bpf/relay/relay.bpf.c.
// The events call it whenever they attach a program, on the capture thread.
#pragma once

#include "capture/kernel/programs.h"

struct relay;
DEFINE_VEC(relay_vec, struct relay *)

// Call it with the program and the cookie that you would attach. On a kernel with cookies it
// changes nothing. Elsewhere it replaces the program with a relay, which it adds to `relays`, and
// the cookie with 0. All of `relays` must be for one program, and must outlive their links.
MUST_CHECK struct error *relays_substitute(struct relay_vec *relays, struct programs *programs,
					   struct bpf_program **program, uint64_t *cookie);
void relays_clear(struct relay_vec *relays);
