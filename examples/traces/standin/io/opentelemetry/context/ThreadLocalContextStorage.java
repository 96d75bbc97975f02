package io.opentelemetry.context;

/** Stands in for the class that holds each thread's current context. */
public enum ThreadLocalContextStorage {
    INSTANCE;

    public static final ThreadLocal<ArrayBasedContext> THREAD_LOCAL_STORAGE = new ThreadLocal<>();
}
