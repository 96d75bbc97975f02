import static io.opentelemetry.context.ThreadLocalContextStorage.THREAD_LOCAL_STORAGE;

import io.opentelemetry.api.internal.AutoValue_ImmutableSpanContext;
import io.opentelemetry.api.trace.PropagatedSpan;
import io.opentelemetry.context.ArrayBasedContext;
import io.opentelemetry.context.DefaultContextKey;
import io.opentelemetry.instrumentation.api.internal.HttpRouteState;
import io.opentelemetry.sdk.trace.SdkSpan;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Makes a span of a new trace the current one, until it is closed.
 *
 * <p>Debian has no OpenTelemetry for Java. So this version uses stand-ins, which share only the
 * names of their classes and fields with it. ../sdk/Spans.java does the same with the real library.
 */
final class Spans {
    private static final Object ROOT = new DefaultContextKey("opentelemetry-traces-local-root-span");
    private static final Object ROUTE =
            new DefaultContextKey("opentelemetry-http-server-route-key");
    private static final Object CURRENT = new DefaultContextKey("opentelemetry-trace-span-key");

    final String traceId = randomId() + randomId(), spanId = randomId();
    private final ArrayBasedContext before = THREAD_LOCAL_STORAGE.get();

    private static String randomId() {
        String digits = Long.toHexString(ThreadLocalRandom.current().nextLong());
        return "0000000000000000".substring(digits.length()).concat(digits);
    }

    private Object span(String id, boolean recorded) {
        Object ids = new AutoValue_ImmutableSpanContext(traceId, id);
        return recorded ? new SdkSpan(ids) : new PropagatedSpan(ids);
    }

    /** The context also holds the span's parent, and the route, which may be null. */
    Spans(boolean recorded, String route) {
        Object[] entries = {
            ROOT, span(randomId(), recorded),
            ROUTE, new HttpRouteState(route),
            CURRENT, span(spanId, recorded)
        };
        THREAD_LOCAL_STORAGE.set(new ArrayBasedContext(entries));
    }

    void close() {
        THREAD_LOCAL_STORAGE.set(before);
    }
}
