# Build from the repository's root, with --target cpu, gpu or speech. See docs/scaling.md.
# BASE can be any Debian or Ubuntu image whose python3 is 3.11 or later.
ARG BASE=debian:bookworm-slim

FROM ${BASE} AS system
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
        ca-certificates ffmpeg python3 python3-venv tini \
    && rm -rf /var/lib/apt/lists/* \
    && python3 -m venv /opt/audionorm \
    && install -d -m 1777 /work
# Any --user works: nothing needs a home or an entry in /etc/passwd.
ENV PATH=/opt/audionorm/bin:$PATH HOME=/tmp USER=audionorm LANG=C.UTF-8 PIP_NO_CACHE_DIR=1
WORKDIR /work
COPY pyproject.toml README.md /opt/source/
COPY audionorm /opt/source/audionorm
RUN pip install '/opt/source[cloud,cluster,parquet]'
# tini passes signals on, also those that come before Python has its handlers.
ENTRYPOINT ["tini", "--", "audionorm"]
CMD ["--help"]

FROM system AS gpu
# torch's wheels bring CUDA. The host brings the driver, through the NVIDIA Container Toolkit.
RUN pip install '/opt/source[gpu]'
ENV AUDIONORM_DEVICE=cuda NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 10001:10001

FROM system AS speech
# It uses a GPU if it is given one. Models are downloaded to /models: mount a folder there to keep them.
RUN pip install '/opt/source[speech]' && install -d -m 1777 /models
ENV HF_HOME=/models NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 10001:10001

FROM system AS cpu
USER 10001:10001
