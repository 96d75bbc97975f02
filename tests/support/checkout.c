#include "support/checkout.h"

#include "support/await.h"
#include "support/cgroup.h"

#include <math.h>

// No fault strikes this early.
#define WARM_UP_REQUESTS 40

// The example's own threads should disturb the requests as little as possible. C2 stays on where
// the fault needs a loop without safepoint polls. Only that loop waits for the compiler, because a
// request that waited for it would have a second reason to be slow.
static const char *jvm_flags(const char *arguments)
{
	return strstr(arguments, "--fault=safepoint")
		       ? "-XX:CompileCommand=option,Maintenance::checksum,bool,"
			 "BackgroundCompilation,false "
			 "-XX:-UseCountedLoopSafepoints -XX:LoopStripMiningIter=0 "
			 "-XX:Tier4InvocationThreshold=30000 -XX:Tier4CompileThreshold=1000000"
		       : "-XX:TieredStopAtLevel=1";
}

struct checkout checkout_start(const struct jdk *jdk, const char *arguments)
{
	struct checkout checkout = {.access_log = temp_file("")};
	checkout.child =
		jdk_start(jdk, format("-Xms512m -Xmn256m %s -jar $EXAMPLES/checkout.jar %s "
				      "--seconds=600 --log=%s",
				      jvm_flags(arguments), arguments, checkout.access_log));
	const char *out = read_text(checkout.child.out_path), *url = strstr(out, "ready ");
	char *next = strstr(out, "backends ");
	cr_assert(url && next, "%s", out);
	url += strlen("ready ");
	checkout.url = format("%.*s", (int)strcspn(url, "\n"), url);
	checkout.port = (int)strtol(strrchr(checkout.url, ':') + 1, NULL, 10);
	next += strlen("backends ");
	for (size_t i = 0; i < ARRAY_SIZE(checkout.backend_ports); i++)
		checkout.backend_ports[i] = (int)strtol(next, &next, 10);
	checkout_load(&checkout, WARM_UP_REQUESTS);
	return checkout;
}

void checkout_prefer(const struct checkout *checkout, unsigned quota_percent)
{
	pid_t server = checkout->child.pid;
	cgroup_add_process(cgroup_create_for_cpu(quota_percent), server);
	cgroup_add_process(cgroup_create_for_cpu(0),
			   (pid_t)strtol(run_ok("pgrep -P %d", server), NULL, 10));
}

static size_t count_lines(const char *text)
{
	size_t lines = 0;
	for (; *text; text++)
		lines += *text == '\n';
	return lines;
}

static int compare_durations(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

struct served checkout_load(const struct checkout *checkout, size_t requests)
{
	size_t logged_bytes = strlen(read_text(checkout->access_log));
	const char *out = run_ok("java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -cp "
				 "$EXAMPLES/checkout.jar Load %s %zu",
				 checkout->url, requests);
	cr_assert_str_eq(out, format("sent %zu\n", requests));
	char *log;
	AWAIT(count_lines(log = read_text(checkout->access_log) + logged_bytes) >= requests,
	      "the server logged only %zu of %zu requests", count_lines(log), requests);

	struct served served = {requests, xcalloc(requests, sizeof(double))};
	for (size_t i = 0; i < requests; i++) {
		char *line = strsep(&log, "\n");
		for (int field = 0; field < 3; field++)
			strsep(&line, " ");
		served.durations_ms[i] = strtod(line, NULL) / 1000;
	}
	qsort(served.durations_ms, requests, sizeof(double), compare_durations);
	return served;
}

double served_percentile_ms(struct served served, double percent)
{
	return served.durations_ms[(size_t)ceil((double)served.count * percent / 100) - 1];
}
