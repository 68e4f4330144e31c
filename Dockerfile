# An image that takes the place of CoreDNS's: docs/kubernetes.md.
# BUILD_IMAGE is Debian with Node in /usr/local. RUNTIME_IMAGE needs only the C and C++ libraries of the same release.
# .ci/install and .ci/run name the same Node.
ARG BUILD_IMAGE=node:26-trixie-slim
ARG RUNTIME_IMAGE=gcr.io/distroless/cc-debian13

FROM ${BUILD_IMAGE} AS build
RUN apt-get update && apt-get install -y --no-install-recommends gcc libc6-dev libcap2-bin libatomic1

WORKDIR /source
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm pack

# The image holds what the package holds. An install may go without the batched transport, but the image may not.
WORKDIR /image/opt/corelet
RUN tar -xzf /source/corelet-*.tgz --strip-components=1 \
    && cp /source/package-lock.json . \
    && npm ci --omit=dev --ignore-scripts --prefer-offline \
    && install -D /source/dist/native/udp-batch.node dist/native/udp-batch.node \
    && rm -r package-lock.json scripts src node_modules/@types \
    && find . -type f \( -name '*.ts' -o -name '*.[cm]ts' -o -name '*.map' \) -delete

# Port 53 takes a file capability. Where privilege escalation is forbidden, only the first program that is executed gets
# one, so the #! line names node itself, with no shell or env between. It also ties the heap to the memory limit.
# Node's official builds need libatomic, which the runtime image lacks.
WORKDIR /image
RUN install -D /usr/local/bin/node usr/local/bin/node \
    && install -D -t usr/lib /usr/lib/*/libatomic.so.1 \
    && install -D -m 644 /usr/local/LICENSE usr/local/share/doc/node/LICENSE \
    && sed -i '1c#!/usr/local/bin/node --max-old-space-size-percentage=75' opt/corelet/dist/src/cli/main.js \
    && for name in usr/local/bin/corelet usr/local/bin/coredns coredns; do \
        ln -s /opt/corelet/dist/src/cli/main.js $name; \
    done \
    && cp /source/config/container/Corefile Corefile \
    && chmod -R a+rX . \
    && setcap cap_net_bind_service=+ep usr/local/bin/node

FROM ${RUNTIME_IMAGE}
COPY --from=build /image/ /
USER 65532:65532
WORKDIR /
EXPOSE 53/udp 53/tcp
ENTRYPOINT ["/usr/local/bin/corelet"]
