# Not built or run by this project's tests. See docs/server.md.
FROM python:3.12-slim

RUN apt-get update \
    && apt-get install --yes --no-install-recommends git openssh-client \
    && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml README.md /source/
COPY reflect /source/reflect
COPY schemas /source/schemas
COPY templates /source/templates
RUN pip install --no-cache-dir "/source[server,postgres,tantivy,otel]" && rm -rf /source

RUN useradd --create-home --uid 1000 reflect && install --directory --owner reflect /data /shared
USER reflect
# Tantivy fills the fallback index in seconds when PostgreSQL goes down.
ENV REFLECT_HOME=/data/reflect HF_HOME=/data/models REFLECT_WATCH=off REFLECT_INDEX_KEYWORDS=tantivy
VOLUME /data
WORKDIR /data

EXPOSE 8765
HEALTHCHECK --start-period=5m CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:8765/healthz')"]
ENTRYPOINT ["reflect"]
CMD ["serve", "--host", "0.0.0.0"]
