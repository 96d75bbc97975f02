#!/bin/bash
# Tests Python functions among C frames. BPF walks the waits that end, and the loader walks the wait
# that does not end.
. tests/guest/check.sh

start python3 -IS "$CHECKOUT/examples/python/shop.py" wait
record python -e offcpu --idle -d 1 "$pid"
# The arm64 guest has no debug symbols, so the root of a thread has only its library's name there.
expect_share 99 '(clone|^\[libc).*;threading.py:Thread.run;.*shop.py:poll;shop.py:nap;' nanosleep
expect_share 99 '^_start;.*;shop.py:wait;' futex
