package io.opentelemetry.api.internal;

/** Stands in for the ids of a span. */
public final class AutoValue_ImmutableSpanContext extends ImmutableSpanContext {
    public final String traceId;
    public final String spanId;

    public AutoValue_ImmutableSpanContext(String traceId, String spanId) {
        this.traceId = traceId;
        this.spanId = spanId;
    }
}

abstract class ImmutableSpanContext {}
