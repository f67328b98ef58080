# What is worth waking up for during a long run. The scrape job is taken to be named nqueens.
groups:
  - name: nqueens
    rules:
      - alert: NqueensCoordinatorDown
        expr: up{job="nqueens"} == 0
        for: 5m
        annotations:
          summary: The coordinator does not answer, so workers get no new units.
      - alert: NqueensJobStalled
        expr: >
          nqueens_jobs{state="running"} > 0
          and on (instance) rate(nqueens_units_done_total[15m]) + rate(nqueens_rechecks_total[15m]) == 0
        for: 15m
        annotations:
          summary: A job is running, but no unit is being counted or rechecked.
      - alert: NqueensJobFailed
        expr: delta(nqueens_jobs{state="failed"}[1h]) > 0
        annotations:
          summary: A job has failed. `nqueens jobs` shows which.
      - alert: NqueensWorkersDisagree
        expr: increase(nqueens_disagreements_total[1h]) > 0
        annotations:
          summary: Two workers returned different subtotals for one unit, so a machine is faulty.
