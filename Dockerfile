# Two images:
#   docker build -t klogstitch:local .                            Fluent Bit with the plugins
#   docker build -t klogstitch-plugins:local --target plugins .   the plugins alone

ARG FLUENT_BIT_VERSION=5.1.1
ARG VERSION=1.0.0

# Debian 12 has the oldest glibc of the supported Fluent Bit images, so what is
# linked here loads in all of them. Another architecture is cross-compiled, not emulated.
FROM --platform=$BUILDPLATFORM golang:1.26-bookworm AS build
ARG BUILDARCH
ARG TARGETARCH
RUN if [ "$TARGETARCH" != "$BUILDARCH" ]; then \
      apt-get update && \
      apt-get install -y --no-install-recommends "crossbuild-essential-$TARGETARCH" && \
      rm -rf /var/lib/apt/lists/*; \
    fi
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION
RUN --mount=type=cache,target=/root/.cache/go-build \
    make stage PLATFORM="linux/$TARGETARCH" STAGE=out VERSION="$VERSION"

# For an init container beside an unchanged Fluent Bit. BusyBox is there for cp.
FROM busybox:1.37 AS plugins
COPY --from=build /src/out/bin/*.so /plugins/
COPY --from=build /src/out/LICENSE /src/out/THIRD_PARTY_LICENSES /usr/share/doc/klogstitch/
USER 65532:65532
CMD ["cp", "/plugins/flb-filter_klogstitch.so", "/plugins/out_klogstitch.so", "/target/"]

# It stays root, as its base does: only root may read a node's container logs.
FROM fluent/fluent-bit:${FLUENT_BIT_VERSION} AS fluent-bit
ARG VERSION
LABEL org.opencontainers.image.title="klogstitch" \
      org.opencontainers.image.description="Fluent Bit with the klogstitch plugins" \
      org.opencontainers.image.version="$VERSION"
COPY --from=build /src/out/bin/*.so /fluent-bit/plugins/
COPY --from=build /src/out/bin/klogstitch /fluent-bit/bin/
COPY --from=build /src/out/LICENSE /src/out/THIRD_PARTY_LICENSES /usr/share/doc/klogstitch/
COPY conf/image.yaml /fluent-bit/etc/klogstitch.yaml
CMD ["--config=/fluent-bit/etc/klogstitch.yaml"]
