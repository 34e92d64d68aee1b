# From the root of the repository: docker build -f deploy/Dockerfile -t streamer .
FROM python:3.11-slim AS build
# With `semantic` too, the teacher downloads its sentence encoder at the first use.
ARG EXTRAS=aws,confluent,parquet,protobuf
WORKDIR /source
COPY constraints.txt hatch_build.py LICENSE pyproject.toml README.md ./
COPY streamer streamer
RUN python -m venv /opt/streamer \
 && /opt/streamer/bin/pip install --no-cache-dir -c constraints.txt ".[$EXTRAS]"

FROM python:3.11-slim
RUN useradd --uid 10001 --user-group --create-home --home-dir /var/lib/streamer streamer
COPY --from=build /opt/streamer /opt/streamer
# On this address the daemon refuses to start without a token.
# OpenBLAS would start a thread for each of the host's cores, whatever the container's limit.
# Caches go to /tmp, since the root and the home may be read-only.
ENV PATH=/opt/streamer/bin:$PATH \
    STREAMER_LISTEN=0.0.0.0:8400 \
    OPENBLAS_NUM_THREADS=1 \
    HF_HOME=/tmp/huggingface \
    MPLCONFIGDIR=/tmp/matplotlib
# Numeric, so that Kubernetes can tell that it is not root.
USER 10001:10001
# The embedded log lands here by default. STREAMER_DATA_DIR would overrule a file's `brokers`.
WORKDIR /var/lib/streamer
EXPOSE 8400
HEALTHCHECK --start-period=60s --timeout=5s \
    CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:8400/healthz')"]
ENTRYPOINT ["streamer"]
CMD ["run"]
