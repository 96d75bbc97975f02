#include "support/go.h"

void go_build_example(const char *name, const char *variables, const char *flags)
{
	if (run("command -v go").status)
		skip_test("needs Go");
	run_ok("cd %s/examples/go && GOCACHE=${GOCACHE:-%s/go-cache} GOPROXY=off GOTOOLCHAIN=local "
	       "CC=gcc %s go build -buildvcs=false %s -o %s .",
	       SOURCE_DIR, BUILD_DIR, variables, flags, temp_path(name));
}
