import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.Tracer;
import io.opentelemetry.context.Context;
import io.opentelemetry.context.ContextKey;
import io.opentelemetry.context.Scope;
import io.opentelemetry.instrumentation.api.internal.HttpRouteState;
import io.opentelemetry.sdk.trace.SdkTracerProvider;
import io.opentelemetry.sdk.trace.samplers.Sampler;

/**
 * Makes a span of a new trace the current one, until it is closed.
 *
 * <p>This version needs OpenTelemetry's SDK and its instrumentation API, so only the tests of `make
 * accept` compile it. It takes the place of ../standin/Spans.java.
 */
final class Spans {
    private static final ContextKey<Span> ROOT =
            ContextKey.named("opentelemetry-traces-local-root-span");
    private static final Tracer ON = tracer(Sampler.alwaysOn()), OFF = tracer(Sampler.alwaysOff());

    final String traceId, spanId;
    private final Span parent, span;
    private final Scope scope;

    private static Tracer tracer(Sampler sampler) {
        return SdkTracerProvider.builder().setSampler(sampler).build().get("example");
    }

    /** The context also holds the span's parent, and the route, which may be null. */
    Spans(boolean recorded, String route) {
        Tracer tracer = recorded ? ON : OFF;
        parent = tracer.spanBuilder("request").setNoParent().startSpan();
        Context context = Context.root().with(ROOT, parent).with(parent);
        context = context.with(HttpRouteState.create("GET", route, 0));
        span = tracer.spanBuilder("step").setParent(context).startSpan();
        traceId = span.getSpanContext().getTraceId();
        spanId = span.getSpanContext().getSpanId();
        scope = context.with(span).makeCurrent();
    }

    void close() {
        scope.close();
        span.end();
        parent.end();
    }
}
