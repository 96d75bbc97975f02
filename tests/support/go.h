// Builds examples/go with the `go` on PATH. tests/accept/go.sh puts other releases there.
#pragma once

#include "support/child.h"

// Leaves the program as `name` in the test's folder. `variables` are such as "CGO_ENABLED=0".
void go_build_example(const char *name, const char *variables, const char *flags);
