#!/bin/bash
# The verifier accepts every program, and none takes more than 80% of its limit.
. tests/guest/check.sh

uname -r
verify_programs
