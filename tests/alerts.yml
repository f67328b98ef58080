# For `promtool test rules`.
rule_files: [../deploy/prometheus/alerts.yml]
tests:
  - name: a job counts for an hour, only rechecks for two, and then stalls
    interval: 1m
    input_series:
      - { series: 'nqueens_jobs{instance="a", state="running"}', values: 1x240 }
      - { series: 'nqueens_units_done_total{instance="a"}', values: 0+5x60 300x179 }
      - { series: 'nqueens_rechecks_total{instance="a"}', values: 0x60 5+5x119 600x59 }
    alert_rule_test:
      - { eval_time: 55m, alertname: NqueensJobStalled, exp_alerts: [] }
      - { eval_time: 175m, alertname: NqueensJobStalled, exp_alerts: [] }
      - eval_time: 215m
        alertname: NqueensJobStalled
        exp_alerts: &stalled
          - exp_labels: { instance: a, state: running }
            exp_annotations: { summary: "A job is running, but no unit is being counted or rechecked." }

  - name: a job that never gets a worker has stalled, whatever other coordinators do
    interval: 1m
    input_series:
      - { series: 'nqueens_jobs{instance="a", state="running"}', values: 1x60 }
      - { series: 'nqueens_units_done_total{instance="a"}', values: 0x60 }
      - { series: 'nqueens_rechecks_total{instance="a"}', values: 0x60 }
      - { series: 'nqueens_jobs{instance="busy", state="running"}', values: 1x60 }
      - { series: 'nqueens_units_done_total{instance="busy"}', values: 0+5x60 }
      - { series: 'nqueens_rechecks_total{instance="busy"}', values: 0+5x60 }
      - { series: 'nqueens_jobs{instance="idle", state="running"}', values: 0x60 }
      - { series: 'nqueens_units_done_total{instance="idle"}', values: 7x60 }
      - { series: 'nqueens_rechecks_total{instance="idle"}', values: 7x60 }
    alert_rule_test:
      - { eval_time: 35m, alertname: NqueensJobStalled, exp_alerts: *stalled }

  - name: a disagreement, a failed job, and an outage
    interval: 1m
    input_series:
      - { series: 'nqueens_disagreements_total{instance="a"}', values: 0x10 1x9 }
      - { series: 'nqueens_jobs{instance="a", state="failed"}', values: 2x10 3x9 }
      - { series: 'up{instance="a", job="nqueens"}', values: 1x20 0x9 }
    alert_rule_test:
      - { eval_time: 10m, alertname: NqueensWorkersDisagree, exp_alerts: [] }
      - { eval_time: 10m, alertname: NqueensJobFailed, exp_alerts: [] }
      - { eval_time: 23m, alertname: NqueensCoordinatorDown, exp_alerts: [] }
      - eval_time: 12m
        alertname: NqueensWorkersDisagree
        exp_alerts:
          - exp_labels: { instance: a }
            exp_annotations: { summary: "Two workers returned different subtotals for one unit, so a machine is faulty." }
      - eval_time: 12m
        alertname: NqueensJobFailed
        exp_alerts:
          - exp_labels: { instance: a, state: failed }
            exp_annotations: { summary: A job has failed. `nqueens jobs` shows which. }
      - eval_time: 27m
        alertname: NqueensCoordinatorDown
        exp_alerts:
          - exp_labels: { instance: a, job: nqueens }
            exp_annotations: { summary: "The coordinator does not answer, so workers get no new units." }
