#!/bin/bash
# A host that hides, lacks or limits all it can. Lockdown lasts until the guest ends, so it is in
# tests/guest/zz_lockdown_test.sh.
. tests/guest/check.sh
