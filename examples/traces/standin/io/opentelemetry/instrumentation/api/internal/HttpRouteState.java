package io.opentelemetry.instrumentation.api.internal;

/** Stands in for the holder of a request's route. */
public final class HttpRouteState {
    public final String route;

    public HttpRouteState(String route) {
        this.route = route;
    }
}
