# From the project's root: docker build -f deploy/container/Dockerfile -t filterd .
FROM python:3.14-slim-trixie

COPY pyproject.toml constraints.txt README.md LICENSE /src/
COPY filterd /src/filterd
COPY training /src/training
COPY models /src/models
RUN python3 -m venv /opt/filterd \
 && /opt/filterd/bin/pip install --no-cache-dir --constraint /src/constraints.txt /src \
 && useradd --system --uid 783 --user-group --home-dir /var/lib/filterd filterd \
 && install -d -o filterd -g filterd -m 700 /var/lib/filterd

ENV PATH=/opt/filterd/bin:/usr/bin:/bin FILTERD_METRICS=127.0.0.1:10027
USER 783:783
VOLUME /var/lib/filterd
HEALTHCHECK CMD ["python", "-c", "import os, urllib.request as web; web.urlopen('http://' + os.environ['FILTERD_METRICS'] + '/healthz')"]
CMD ["filterd", "serve"]
