# Rules and alerts for filterd. Test them with: promtool test rules *_test.yml
groups:
  - name: filterd
    rules:
      # What each cell has gained in a week, or ever if Prometheus has no data that old.
      # The counts are gauges, since a changed or forgotten label lowers one.
      - record: filterd:confusion_messages:gain7d
        expr: |
          clamp_min(
            sum by (predicted, actual) (filterd_confusion_messages)
              - sum by (predicted, actual) (filterd_confusion_messages offset 7d)
            or sum by (predicted, actual) (filterd_confusion_messages), 0)
      - record: filterd:false_positive_rate:7d
        expr: |
          sum(filterd:confusion_messages:gain7d{predicted="spam", actual="ham"})
            / sum(filterd:confusion_messages:gain7d{actual="ham"})
      - record: filterd:precision:7d
        expr: |
          sum(filterd:confusion_messages:gain7d{predicted="spam", actual="spam"})
            / sum(filterd:confusion_messages:gain7d{predicted="spam"})
      - record: filterd:recall:7d
        expr: |
          sum(filterd:confusion_messages:gain7d{predicted="spam", actual="spam"})
            / sum(filterd:confusion_messages:gain7d{actual="spam"})
      - record: filterd:messages:increase7d
        expr: sum(increase(filterd_messages_total{verdict!="unscored"}[7d]))
      - record: filterd:label_coverage:7d
        expr: clamp_max(sum(filterd:confusion_messages:gain7d) / (filterd:messages:increase7d > 0), 1)

      - alert: FilterdDown
        expr: up{job="filterd"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: filterd on {{ $labels.instance }} does not answer, so mail may be waiting.
          action: Read the end of its log, and start it again.
      - alert: FilterdNextServerFailing
        expr: increase(filterd_relay_faults_total[10m]) > 2
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: filterd on {{ $labels.instance }} cannot hand mail on, and tells senders to retry.
          action: Check that the server named by --relay is up. filterd's log names the fault.
      - alert: FilterdMailUnscored
        expr: |
          sum by (instance) (rate(filterd_messages_total{verdict="unscored"}[30m]))
            / sum by (instance) (rate(filterd_messages_total[30m])) > 0.01
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over 1% of the mail on {{ $labels.instance }} passes without a score.
          action: Look for "scoring failed" in the log, and for unscored= in X-Spam-Status.
      - alert: FilterdScoringSlow
        expr: histogram_quantile(0.95, rate(filterd_scoring_seconds_bucket[30m])) > 0.1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: One message in 20 on {{ $labels.instance }} takes over 100 ms to score.
          action: See whether the host is short of CPU or is swapping.
      # The widest gap between the two distributions of scores: Kolmogorov and Smirnov's distance.
      - alert: FilterdScoreDrift
        expr: |
          max(abs(
            sum by (le) (increase(filterd_score_bucket[1d]))
              / scalar(sum(increase(filterd_score_bucket{le="+Inf"}[1d])))
            - sum by (le) (increase(filterd_score_bucket[7d] offset 1d))
              / scalar(sum(increase(filterd_score_bucket{le="+Inf"}[7d] offset 1d)))
          )) > 0.3 and sum(increase(filterd_score_bucket{le="+Inf"}[1d])) > 500
        for: 6h
        labels: {severity: info}
        annotations:
          summary: Against the week before, over 30% of today's mail has moved to other scores.
          action: Look for a wave of spam. If a new model caused it, check its false positives.

      # With few labels nearly all are mistakes, so the rates mean nothing.
      - alert: FilterdFalsePositivesHigh
        expr: |
          filterd:false_positive_rate:7d > 0.005 and filterd:label_coverage:7d > 0.1
            and sum(filterd:confusion_messages:gain7d{predicted="spam", actual="ham"}) >= 5
        for: 1h
        labels: {severity: critical}
        annotations:
          summary: Over 0.5% of this week's good mail was tagged as spam.
          action: Compare the models in filterd status. If the newest is at fault, run filterd-train rollback.
      - alert: FilterdRecallLow
        expr: |
          filterd:recall:7d < 0.8 and filterd:label_coverage:7d > 0.1
            and sum(filterd:confusion_messages:gain7d{actual="spam"}) >= 50
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Over a fifth of this week's labelled spam was missed.
          action: Run filterd-train retrain. Spam that lies unread in Junk is not counted as caught.
      - alert: FilterdLabelCoverageLow
        expr: filterd:label_coverage:7d <= 0.1 and filterd:messages:increase7d > 500
        for: 2d
        labels: {severity: warning}
        annotations:
          summary: A tenth or less of this week's mail has a label, so the error alerts are off.
          action: Run filterd sweep daily, and see in its output that the mail has valid stamps.
      - alert: FilterdSweepOverdue
        expr: time() - (filterd_last_sweep_timestamp_seconds > 0) > 3 * 86400
        labels: {severity: warning}
        annotations:
          summary: No sweep has finished for three days.
          action: Check the timer that runs filterd sweep, and its log.
      - alert: FilterdReportsWaiting
        expr: filterd_spooled_reports > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Reports on {{ $labels.instance }} are not reaching the label store.
          action: Look for "labels must wait" in the log, which names the cause.
      - alert: FilterdStateUnreadable
        expr: filterd_state_readable == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: filterd on {{ $labels.instance }} cannot read its state, so error counts are missing.
          action: Look for "some series are missing" in the log. Check the disk and the files' owner.
      - alert: FilterdSeveralStores
        expr: count(filterd_last_sweep_timestamp_seconds) > 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Several daemons export a label store, so a message may be counted twice.
          action: Give all but one --learn-server, and scrape each daemon once.

      - alert: FilterdRetrainingRefused
        expr: filterd_last_retraining_timestamp_seconds{outcome=~"refused|failed"} > 0
        labels: {severity: warning}
        annotations:
          summary: The last retraining ended as {{ $labels.outcome }}. The old model stays in use.
          action: filterd status gives the reason. Undo bad labels with filterd forget, and retrain.
      - alert: FilterdModelOld
        expr: time() - (filterd_model_timestamp_seconds > 0) > 30 * 86400
        labels: {severity: info}
        annotations:
          summary: The model on {{ $labels.instance }} is over 30 days old.
          action: Check the timer that runs filterd-train retrain.
      - alert: FilterdStarterInUse
        expr: filterd_model_info{learner="starter"}
        for: 1d
        labels: {severity: info}
        annotations:
          summary: filterd on {{ $labels.instance }} runs on the starter model, which misses much spam.
          action: Train on your own mail with filterd-train fit --mailbox.
