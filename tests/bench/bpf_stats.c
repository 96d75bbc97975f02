// Runs a command, and has the kernel count the run time of BPF programs until it ends.

#include <bpf/bpf.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	// The copy stays open across exec.
	if (argc > 1 && dup(bpf_enable_stats(BPF_STATS_RUN_TIME)) >= 0)
		execvp(argv[1], argv + 1);
	perror("bpf_stats");
	return 1;
}
