package io.opentelemetry.context;

/** Stands in for a context, in which keys and values alternate. */
public final class ArrayBasedContext {
    public final Object[] entries;

    public ArrayBasedContext(Object[] entries) {
        this.entries = entries;
    }
}
