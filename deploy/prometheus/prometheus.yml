# Scrapes `filterd serve --metrics 127.0.0.1:10027`.
scrape_configs:
  - job_name: filterd
    scrape_interval: 2s
    static_configs:
      - targets: ["127.0.0.1:10027"]
