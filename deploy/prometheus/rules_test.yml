# Each case lists all the alerts that fire, so it also shows that the others keep quiet.
rule_files: [rules.yml]
evaluation_interval: 5m
tests:
  - name: the daemon stops
    interval: 5m
    input_series:
      - {series: 'up{job="filterd"}', values: 1 1 0 0 0}
    promql_expr_test:
      - {expr: &firing 'count by (alertname) (ALERTS{alertstate="firing"})', eval_time: 10m, exp_samples: []}
      - {expr: *firing, eval_time: 15m, exp_samples: [{labels: '{alertname="FilterdDown"}', value: 1}]}

  - name: one fault of the next server is no alarm, but a run of them is
    interval: 5m
    input_series:
      - {series: 'filterd_relay_faults_total', values: 0 1x6 5+5x6}
    promql_expr_test:
      - {expr: *firing, eval_time: 30m, exp_samples: []}
      - {expr: *firing, eval_time: 60m, exp_samples: [{labels: '{alertname="FilterdNextServerFailing"}', value: 1}]}

  - name: scoring begins to fail
    interval: 5m
    input_series:
      - {series: 'filterd_messages_total{verdict="ham"}', values: 0+10x24}
      - {series: 'filterd_messages_total{verdict="unscored"}', values: 0x12 1+1x11}
    promql_expr_test:
      - {expr: *firing, eval_time: 1h, exp_samples: []}
      - {expr: *firing, eval_time: 2h, exp_samples: [{labels: '{alertname="FilterdMailUnscored"}', value: 1}]}

  - name: scoring slows down
    interval: 5m
    input_series:
      - {series: 'filterd_scoring_seconds_bucket{le="0.1"}', values: 0+10x12 120x11}
      - {series: 'filterd_scoring_seconds_bucket{le="1"}', values: 0+10x24}
      - {series: 'filterd_scoring_seconds_bucket{le="+Inf"}', values: 0+10x24}
    promql_expr_test:
      - {expr: *firing, eval_time: 1h, exp_samples: []}
      - {expr: *firing, eval_time: 2h, exp_samples: [{labels: '{alertname="FilterdScoringSlow"}', value: 1}]}

  - name: spam is missed
    interval: 5m
    input_series:
      - {series: 'filterd_messages_total{verdict="ham"}', values: 0+10x48}
      - {series: 'filterd_confusion_messages{predicted="spam", actual="spam", model="m"}', values: 60x48}
      - {series: 'filterd_confusion_messages{predicted="ham", actual="spam", model="m"}', values: 5x24 40x23}
      - {series: 'filterd_confusion_messages{predicted="spam", actual="ham", model="m"}', values: 4x48}
    promql_expr_test:
      - {expr: *firing, eval_time: 2h, exp_samples: []}
      - {expr: *firing, eval_time: 4h, exp_samples: [{labels: '{alertname="FilterdRecallLow"}', value: 1}]}
      - {expr: 'filterd:recall:7d', eval_time: 4h, exp_samples: [{labels: 'filterd:recall:7d', value: 0.6}]}
      - {expr: 'filterd:precision:7d', eval_time: 4h, exp_samples: [{labels: 'filterd:precision:7d', value: 0.9375}]}

  - name: reports stay in the spool
    interval: 5m
    input_series:
      - {series: 'filterd_spooled_reports', values: 3 3 0 0 1x8}
    promql_expr_test:
      - {expr: *firing, eval_time: 30m, exp_samples: []}
      - {expr: *firing, eval_time: 1h, exp_samples: [{labels: '{alertname="FilterdReportsWaiting"}', value: 1}]}

  - name: the store cannot be read
    interval: 5m
    input_series:
      - {series: 'filterd_state_readable', values: 1 0 1 0x3}
    promql_expr_test:
      - {expr: *firing, eval_time: 15m, exp_samples: []}
      - {expr: *firing, eval_time: 30m, exp_samples: [{labels: '{alertname="FilterdStateUnreadable"}', value: 1}]}

  - name: a second daemon owns a store
    interval: 5m
    input_series:
      - {series: 'filterd_last_sweep_timestamp_seconds{instance="a"}', values: 0x24}
      - {series: 'filterd_last_sweep_timestamp_seconds{instance="b"}', values: _x12 0x12}
    promql_expr_test:
      - {expr: *firing, eval_time: 1h, exp_samples: []}
      - {expr: *firing, eval_time: 2h, exp_samples: [{labels: '{alertname="FilterdSeveralStores"}', value: 1}]}

  - name: a retraining is refused, and the next is not
    interval: 5m
    input_series:
      - {series: 'filterd_last_retraining_timestamp_seconds{outcome="refused"}', values: 0 300 0}
      - {series: 'filterd_last_retraining_timestamp_seconds{outcome="promoted"}', values: 1 0 600}
    promql_expr_test:
      - {expr: *firing, eval_time: 5m, exp_samples: [{labels: '{alertname="FilterdRetrainingRefused"}', value: 1}]}
      - {expr: *firing, eval_time: 10m, exp_samples: []}
