#!/bin/bash
# Python functions among C frames, on and off the CPU.
. tests/guest/check.sh

start python3 -IS "$CHECKOUT/examples/python/shop.py" wait
waiter=$pid
start python3 -IS "$CHECKOUT/examples/python/shop.py" burn
record python -e cpu,offcpu --idle -F 99 -d 1 -p "$pid,$waiter"
view python -e cpu --where "pid=$pid"
expect_share 95 '_start;.*;shop.py:<module>;.*shop.py:burn'
view python -e offcpu --idle --where "pid=$waiter"
expect_share 99 'clone.*;threading.py:Thread.run;.*shop.py:poll;shop.py:nap;' nanosleep
expect_share 99 '_start;.*;shop.py:wait;' futex
