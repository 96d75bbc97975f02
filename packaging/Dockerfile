# The tests lint this file, but do not build or run it. From the top of the checkout, run:
#   docker build -f packaging/Dockerfile -t smolder:0.1.0 .

FROM debian:12-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends make
COPY . /src
RUN make -C /src deb

FROM debian:12-slim
COPY --from=build /src/build/smolder_*.deb /tmp/
RUN apt-get update && \
    apt-get install -y --no-install-recommends ca-certificates /tmp/smolder_*.deb && \
    rm -rf /tmp/smolder_*.deb /var/lib/apt/lists/*
VOLUME /var/lib/smolder
ENTRYPOINT ["smolder"]
CMD ["agent"]
