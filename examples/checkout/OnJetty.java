import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadFactory;
import javax.servlet.AsyncContext;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;
import org.eclipse.jetty.http2.server.HTTP2CServerConnectionFactory;
import org.eclipse.jetty.server.ConnectionFactory;
import org.eclipse.jetty.server.CustomRequestLog;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.server.SslConnectionFactory;
import org.eclipse.jetty.server.handler.AbstractHandler;
import org.eclipse.jetty.util.ssl.SslContextFactory;
import org.eclipse.jetty.util.thread.QueuedThreadPool;

/** The {@link Checkout} as a handler in Jetty 9, which speaks HTTP/2 here only without TLS. */
class OnJetty extends AbstractHandler {
    private final CheckoutServer server;

    OnJetty(CheckoutServer server) {
        this.server = server;
    }

    // Without a length, the reply is complete only when the handler has returned.
    void reply(String path, HttpServletResponse response) {
        try {
            response.getOutputStream().write(server.checkout.answer(path));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void handle(String path, Request base, HttpServletRequest in, HttpServletResponse out)
            throws IOException {
        base.setHandled(true);
        in.getInputStream().readAllBytes();
        if (server.background != null) {
            AsyncContext later = in.startAsync();
            server.background.execute(
                    () -> {
                        reply(path, out);
                        later.complete();
                    });
        } else {
            reply(path, out);
        }
    }

    static ConnectionFactory[] protocols(CheckoutServer server) throws Exception {
        List<ConnectionFactory> protocols = new ArrayList<>();
        if (server.tls) {
            SslContextFactory.Server context = new SslContextFactory.Server();
            context.setKeyStore(CheckoutServer.keys());
            context.setKeyStorePassword(CheckoutServer.KEY_PASSWORD);
            protocols.add(new SslConnectionFactory(context, "http/1.1"));
        }
        HttpConfiguration http = new HttpConfiguration();
        protocols.add(new HttpConnectionFactory(http));
        if (server.http2) {
            protocols.add(new HTTP2CServerConnectionFactory(http));
        }
        return protocols.toArray(new ConnectionFactory[0]);
    }

    /** Returns the port. */
    static int start(CheckoutServer server) throws Exception {
        ThreadFactory threads = server.virtual ? CheckoutServer.virtualThreads() : null;
        Server jetty = new Server(new QueuedThreadPool(200, 8, 60_000, -1, null, null, threads));
        ServerConnector connector = new ServerConnector(jetty, 1, 1, protocols(server));
        connector.setHost("127.0.0.1");
        connector.setPort(server.port);
        jetty.addConnector(connector);
        if (server.accessLog != null) {
            // Jetty 9 measures whole milliseconds.
            jetty.setRequestLog(new CustomRequestLog(server.accessLog, "%m %U %s %{us}T"));
        }
        jetty.setHandler(new OnJetty(server));
        jetty.start();
        return connector.getLocalPort();
    }
}
