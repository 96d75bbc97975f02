import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.util.HashedWheelTimer;
import io.netty.util.concurrent.DefaultEventExecutor;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.handler.AbstractHandler;

/**
 * Jetty 9 and Netty on the loopback address, idle but for one request each that never ends.
 *
 * <p>Usage: java -cp JARS Servers.java. Prints "ready" once both requests wait; ends in a minute.
 */
public class Servers {
    static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
    static final CountDownLatch begun = new CountDownLatch(2);
    // Without this reference, a collection would close the sockets.
    static Socket toJetty, toNetty;

    static void awaitBackend() {
        try {
            begun.countDown();
            new CountDownLatch(1).await();
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    static class JettyHandler extends AbstractHandler {
        @Override
        public void handle(String path, Request base, HttpServletRequest in, HttpServletResponse out) {
            awaitBackend();
        }
    }

    static class NettyHandler extends ChannelInboundHandlerAdapter {
        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
            awaitBackend();
        }
    }

    static Socket request(int port) throws Exception {
        Socket socket = new Socket(LOOPBACK, port);
        socket.getOutputStream().write("GET / HTTP/1.0\r\n\r\n".getBytes());
        return socket;
    }

    static int startNetty() throws Exception {
        NioEventLoopGroup workers = new NioEventLoopGroup(3);
        workers.forEach(loop -> loop.execute(() -> {}));
        new DefaultEventExecutor().execute(() -> {});
        new HashedWheelTimer().newTimeout(timeout -> System.exit(0), 1, TimeUnit.MINUTES);
        ServerBootstrap server =
                new ServerBootstrap()
                        .group(new NioEventLoopGroup(1), workers)
                        .channel(NioServerSocketChannel.class)
                        .childHandler(new NettyHandler());
        return ((InetSocketAddress) server.bind(LOOPBACK, 0).sync().channel().localAddress())
                .getPort();
    }

    public static void main(String[] args) throws Exception {
        Server jetty = new Server(new InetSocketAddress(LOOPBACK, 0));
        jetty.setHandler(new JettyHandler());
        jetty.start();
        toJetty = request(jetty.getURI().getPort());
        toNetty = request(startNetty());
        begun.await();
        System.out.println("ready");
        jetty.join();
    }
}
