# Each case lists all the alerts that fire, so it also shows that the others keep quiet.
rule_files: [rules.yml]
evaluation_interval: 1h
tests:
  - name: the share of spam jumps from 10% to 80%
    interval: 1h
    input_series:
      - {series: 'filterd_score_bucket{le="+Inf"}', values: 0+100x72}
      - {series: 'filterd_score_bucket{le="5.0"}', values: 0+90x48 4340+20x23}
    promql_expr_test:
      - {expr: &firing 'count by (alertname) (ALERTS{alertstate="firing"})', eval_time: 2d, exp_samples: []}
      - {expr: *firing, eval_time: 3d, exp_samples: [{labels: '{alertname="FilterdScoreDrift"}', value: 1}]}

  - name: false positives rise, and count for a week
    interval: 1h
    input_series:
      - {series: 'filterd_messages_total{verdict="ham"}', values: 0+120x180}
      - {series: 'filterd_confusion_messages{predicted="ham", actual="ham", model="m"}', values: 0+60x180}
      - {series: 'filterd_confusion_messages{predicted="spam", actual="ham", model="m"}', values: 0x2 20x177}
    promql_expr_test:
      - {expr: *firing, eval_time: 2h, exp_samples: []}
      - {expr: *firing, eval_time: 4h, exp_samples: [{labels: '{alertname="FilterdFalsePositivesHigh"}', value: 1}]}
      - {expr: 'filterd:label_coverage:7d', eval_time: 4h, exp_samples: [{labels: 'filterd:label_coverage:7d', value: 0.5416666666666666}]}
      - {expr: 'filterd:false_positive_rate:7d', eval_time: 7d3h, exp_samples: [{labels: 'filterd:false_positive_rate:7d', value: 0}]}

  - name: reports alone raise no false alarm, but a warning about coverage
    interval: 1h
    input_series:
      - {series: 'filterd_messages_total{verdict="ham"}', values: 0+120x60}
      - {series: 'filterd_confusion_messages{predicted="spam", actual="ham", model="m"}', values: 0x8 9x51}
      - {series: 'filterd_confusion_messages{predicted="ham", actual="spam", model="m"}', values: 0x8 60x51}
    promql_expr_test:
      - {expr: *firing, eval_time: 1d, exp_samples: []}
      - {expr: *firing, eval_time: 2d12h, exp_samples: [{labels: '{alertname="FilterdLabelCoverageLow"}', value: 1}]}

  - name: the sweep stops
    interval: 1h
    input_series:
      - {series: 'filterd_last_sweep_timestamp_seconds', values: 1x75}
    promql_expr_test:
      - {expr: *firing, eval_time: 3d, exp_samples: []}
      - {expr: *firing, eval_time: 3d1h, exp_samples: [{labels: '{alertname="FilterdSweepOverdue"}', value: 1}]}

  - name: the model grows old
    interval: 1h
    input_series:
      - {series: 'filterd_model_timestamp_seconds', values: 1x722}
    promql_expr_test:
      - {expr: *firing, eval_time: 30d, exp_samples: []}
      - {expr: *firing, eval_time: 30d1h, exp_samples: [{labels: '{alertname="FilterdModelOld"}', value: 1}]}

  - name: the starter stays
    interval: 1h
    input_series:
      - {series: 'filterd_model_info{learner="starter"}', values: 1x25}
      - {series: 'filterd_model_timestamp_seconds', values: 0x25}
    promql_expr_test:
      - {expr: *firing, eval_time: 23h, exp_samples: []}
      - {expr: *firing, eval_time: 25h, exp_samples: [{labels: '{alertname="FilterdStarterInUse"}', value: 1}]}
