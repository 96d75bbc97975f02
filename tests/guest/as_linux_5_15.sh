#!/bin/bash
# Debian has no Linux 5.15, so `make accept` forces its replacements on 6.1, whose
# verifier is the nearest.
export SMOLDER_KERNEL_LACKS=loop,sparse_maps
exec scripts/run-each.sh tests/guest/{verifier,requests,jvm}_test.sh
