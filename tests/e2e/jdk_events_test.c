// Tests a JDK's events of I/O and of old objects, against what its own `jfr` tool counts.

#include "support/folded.h"
#include "support/jdk.h"
#include "support/recorder.h"
#include "support/toolchain.h"

static const char waits_java[] =
	"import java.io.*; import java.net.*; import java.util.*; import jdk.jfr.*;\n"
	"public class Waits {\n"
	"  static List<long[]> kept = new ArrayList<>();\n"
	"  static void keep() { for (int i = 0; i < 2000; i++) kept.add(new long[2000]); }\n"
	"  static void ask(Socket socket) throws Exception { socket.getInputStream().read(); }\n"
	"  static void save(OutputStream out) throws Exception { out.write(1); }\n"
	"  public static void main(String[] args) throws Exception {\n"
	"    ServerSocket server = new ServerSocket(0, 1, InetAddress.getByName(\"127.0.0.1\"));\n"
	"    Socket client = new Socket(\"127.0.0.1\", server.getLocalPort());\n"
	"    server.accept().getOutputStream().write(new byte[5]);\n"
	"    OutputStream out = new FileOutputStream(\"saved\");\n"
	"    Recording recording = new Recording();\n"
	"    for (String name : List.of(\"SocketRead\", \"FileWrite\", \"OldObjectSample\"))\n"
	"      recording.enable(\"jdk.\" + name).withStackTrace().with(\"cutoff\", \"0 ns\");\n"
	"    recording.start();\n"
	"    for (int i = 0; i < 5; i++) { ask(client); save(out); }\n"
	"    java.nio.file.Path file = new File(\"waits.jfr\").toPath();\n"
	"    keep();\n"
	// An object counts as old only once another thread of the JVM has noticed the collection.
	"    do { System.gc(); recording.dump(file); }\n"
	"    while (jdk.jfr.consumer.RecordingFile.readAllEvents(file).stream()\n"
	"      .noneMatch(event -> event.hasField(\"object\")));\n"
	"    System.out.println(\"port \" + server.getLocalPort());\n"
	"  }\n"
	"}\n";

Test(jdk_events, sockets_files_and_old_objects_are_read)
{
	const char *home = jdk_default()->home;
	write_source("Waits.java", waits_java);
	double port = number_after(
		run_ok("%s/bin/java -Xmx256m -XX:TieredStopAtLevel=1 Waits.java", home), "port");
	const char *summary = run_ok("%s/bin/jfr summary waits.jfr | tr -s ' '", home);
	cr_expect_eq(number_after(summary, "jdk.SocketRead"), 5);

	const char *io = run_ok("smolder convert -e io --peers --idle -o collapsed waits.jfr");
	cr_expect_gt(folded_sum(io, format("*Waits.ask;*[peer *:%.0f]", port)), 0, "%s", io);
	cr_expect_gt(folded_sum(io, "*Waits.save;*[peer saved]"), 0, "%s", io);
	expect_contains(run_ok("smolder convert -e io --state net --idle waits.jfr"),
			"io: 5 samples");

	const char *live = run_ok("smolder convert --live -o collapsed waits.jfr");
	cr_expect_eq(folded_sum(live, "*"), number_after(summary, "jdk.OldObjectSample"), "%s",
		     live);
	cr_expect_gt(folded_sum(live, "*Waits.keep;long[]"), 0, "%s", live);
}
