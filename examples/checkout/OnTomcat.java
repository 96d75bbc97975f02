import jakarta.servlet.AsyncContext;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.catalina.Context;
import org.apache.catalina.connector.Connector;
import org.apache.catalina.startup.Tomcat;
import org.apache.catalina.valves.AccessLogValve;
import org.apache.coyote.http2.Http2Protocol;
import org.apache.tomcat.util.net.SSLHostConfig;
import org.apache.tomcat.util.net.SSLHostConfigCertificate;

/** The {@link Checkout} as a servlet in Tomcat 10. */
class OnTomcat extends HttpServlet {
    private static final long serialVersionUID = 1;
    private final transient CheckoutServer server;

    OnTomcat(CheckoutServer server) {
        this.server = server;
    }

    void reply(String path, ServletResponse response) {
        byte[] page = server.checkout.answer(path);
        try {
            response.setContentLength(page.length);
            response.getOutputStream().write(page);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    // As with OpenTelemetry's Java agent, the span is still current while the reply is written.
    void replyInTrace(String path, HttpServletResponse response) throws IOException {
        Spans span = new Spans(true, path.startsWith("/orders/") ? "/orders/{order}" : "/catalog");
        try {
            response.setHeader("Trace-Id", span.traceId);
            reply(path, response);
            response.flushBuffer();
        } finally {
            span.close();
        }
    }

    @Override
    protected void service(HttpServletRequest request, HttpServletResponse response)
            throws IOException {
        String path = request.getRequestURI();
        request.getInputStream().readAllBytes();
        if (server.traces && server.background == null) {
            replyInTrace(path, response);
            return;
        }
        if (server.background == null) {
            reply(path, response);
            return;
        }
        AsyncContext later = request.startAsync();
        server.background.execute(
                () -> {
                    reply(path, later.getResponse());
                    later.complete();
                });
    }

    static void useTls(Connector connector) throws Exception {
        SSLHostConfig host = new SSLHostConfig();
        SSLHostConfigCertificate certificate =
                new SSLHostConfigCertificate(host, SSLHostConfigCertificate.Type.EC);
        certificate.setCertificateKeystore(CheckoutServer.keys());
        certificate.setCertificateKeystorePassword(CheckoutServer.KEY_PASSWORD);
        host.addCertificate(certificate);
        connector.addSslHostConfig(host);
        connector.setProperty("SSLEnabled", "true");
    }

    static AccessLogValve accessLog(Path file, boolean traces) {
        AccessLogValve log = new AccessLogValve();
        log.setDirectory(file.getParent().toString());
        log.setPrefix(file.getFileName().toString());
        log.setRotatable(false);
        log.setBuffered(false);
        log.setPattern(traces ? "%m %U %s %{Trace-Id}o %D" : "%m %U %s %D");
        return log;
    }

    /** Returns the port. */
    static int start(CheckoutServer server) throws Exception {
        Connector connector = new Connector();
        connector.setThrowOnFailure(true);
        connector.setPort(server.port);
        connector.setProperty("address", "127.0.0.1");
        connector.setProperty("useVirtualThreads", String.valueOf(server.virtual));
        if (server.tls) {
            useTls(connector);
        }
        if (server.http2) {
            connector.addUpgradeProtocol(new Http2Protocol());
        }

        Tomcat tomcat = new Tomcat();
        Path base = Files.createTempDirectory("checkout");
        tomcat.setBaseDir(base.toString());
        tomcat.setConnector(connector);
        if (server.accessLog != null) {
            Path file = Path.of(server.accessLog).toAbsolutePath();
            tomcat.getHost().getPipeline().addValve(accessLog(file, server.traces));
        }
        Context context = tomcat.addContext("", null);
        Tomcat.addServlet(context, "checkout", new OnTomcat(server)).setAsyncSupported(true);
        context.addServletMappingDecoded("/*", "checkout");
        tomcat.start();
        ShopServer.delete(base);
        return connector.getLocalPort();
    }
}
