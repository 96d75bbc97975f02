package io.opentelemetry.context;

/** Stands in for a key of a context. */
public final class DefaultContextKey {
    public final String name;

    public DefaultContextKey(String name) {
        this.name = name;
    }
}
