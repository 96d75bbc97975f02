package io.opentelemetry.api.trace;

/** Stands in for a span that is only passed on. */
public final class PropagatedSpan {
    public final Object spanContext;

    public PropagatedSpan(Object spanContext) {
        this.spanContext = spanContext;
    }
}
