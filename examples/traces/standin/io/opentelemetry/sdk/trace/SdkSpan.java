package io.opentelemetry.sdk.trace;

/** Stands in for a span that is being recorded. */
public final class SdkSpan {
    public final Object context;

    public SdkSpan(Object context) {
        this.context = context;
    }
}
