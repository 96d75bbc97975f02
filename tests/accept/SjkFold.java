import java.io.BufferedInputStream;
import java.io.FileInputStream;
import java.io.InputStream;
import java.util.Map;
import java.util.TreeMap;
import org.gridkit.jvmtool.codec.stacktrace.ThreadSnapshotEvent;
import org.gridkit.jvmtool.event.Event;
import org.gridkit.jvmtool.stacktrace.StackFrame;
import org.gridkit.jvmtool.stacktrace.ThreadEventCodec;

/** Prints a file of SJK as folded stacks under their threads, by SJK's own reader. */
public class SjkFold {
    static String fold(ThreadSnapshotEvent trace) {
        String thread = trace.threadName() == null ? "" : trace.threadName();
        if (trace.threadId() > 0) thread = (thread + " tid=" + trace.threadId()).trim();
        StringBuilder line = new StringBuilder("[" + thread + "]");
        if (trace.stackTrace().depth() == 0) line.append(";[no Java frames]");
        for (int i = trace.stackTrace().depth() - 1; i >= 0; i--) {
            StackFrame frame = trace.stackTrace().frameAt(i);
            line.append(";").append(frame.getClassName()).append(".").append(frame.getMethodName());
            if (frame.getLineNumber() > 0) line.append(":").append(frame.getLineNumber());
        }
        return line.toString();
    }

    public static void main(String[] args) throws Exception {
        InputStream in = new BufferedInputStream(new FileInputStream(args[0]));
        Map<String, Integer> counts = new TreeMap<>();
        for (Event event : ThreadEventCodec.createEventReader(in))
            if (event instanceof ThreadSnapshotEvent)
                counts.merge(fold((ThreadSnapshotEvent) event), 1, Integer::sum);
        counts.forEach((line, count) -> System.out.println(line + " " + count));
    }
}
