# Scrapes `filterd serve --metrics 127.0.0.1:10027`. Keep rules.yml beside this file.
rule_files:
  - rules.yml

scrape_configs:
  - job_name: filterd
    scrape_interval: 2s
    static_configs:
      - targets: ["127.0.0.1:10027"]
