# An image in which every program runs with libelastic. From the repository's root:
#   docker build --file deploy/Dockerfile --build-arg BASE=your-image --tag your-image-elastic .
# BASE is Debian or Ubuntu, with root as its user. The library is built on it, and so fits its C library.
ARG BASE=debian:bookworm-slim

FROM ${BASE} AS build
SHELL ["/bin/bash", "-euo", "pipefail", "-c"]
WORKDIR /src
# No toolkit is there, so setup takes NVIDIA's wheels, and puts nvJitLink and CUPTI in build/lib.
ENV CUDA_HOME=/nonexistent
COPY scripts scripts
RUN scripts/setup demo
COPY . .
ARG JOBS
# hadolint ignore=SC1091
RUN . build/environment \
    && cmake -B build -G Ninja -DELASTIC_BUILD_TESTS=OFF -DELASTIC_BUILD_SAMPLES=OFF \
    && cmake --build build --parallel "${JOBS:-$(nproc)}" \
    && cmake --install build --prefix /opt/elastic \
    && cp build/lib/libnvJitLink.so.13 build/lib/libcupti.so.13 /opt/elastic/lib/

FROM ${BASE}
COPY --from=build /opt/elastic /opt/elastic
ENV PATH=/opt/elastic/bin:${PATH} \
    LD_PRELOAD=/opt/elastic/lib/libelastic.so
