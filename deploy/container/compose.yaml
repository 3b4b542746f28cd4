# filterd, Prometheus and Grafana beside a mail server on the same host. See docs/deploy.md.
# They share the host's network and listen on loopback alone, so no port is published.
name: filterd

x-service: &service
  network_mode: host
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  filterd:
    <<: *service
    build:
      context: ../..
      dockerfile: deploy/container/Dockerfile
    environment:
      FILTERD_MILTER: 127.0.0.1:11332
    read_only: true
    tmpfs: [/tmp]
    stop_grace_period: 40s
    volumes:
      - state:/var/lib/filterd

  prometheus:
    <<: *service
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=90d
      - --web.listen-address=127.0.0.1:9090
    volumes:
      - ../prometheus:/etc/prometheus:ro
      - prometheus:/prometheus

  grafana:
    <<: *service
    image: grafana/grafana:12.1.0
    environment:
      GF_SERVER_HTTP_ADDR: 127.0.0.1
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?choose a password for Grafana}
    volumes:
      - ../grafana/provisioning:/etc/grafana/provisioning:ro
      - ../grafana/filterd.json:/var/lib/grafana/dashboards/filterd/filterd.json:ro
      - grafana:/var/lib/grafana

volumes:
  state:
  prometheus:
  grafana:
