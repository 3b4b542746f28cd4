apiVersion: 1
providers:
  - name: filterd
    type: file
    options:
      path: /var/lib/grafana/dashboards/filterd
