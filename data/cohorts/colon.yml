title: Death within five years of surgery for node-positive colon cancer
data: {cohort: colon}
outcome: {column: status, time: time, horizon: 1826, unit: days}
derive:
  # Stage IIIA, IIIB or IIIC, as 1, 2 or 3.
  stage: max(3 * node4, 1 + (extent > 2))
exclude:
  The patient's row for recurrence: {column: etype, in: [1]}
models:
  Stage: {score: stage}
predictors:
  current: [age, sex, rx, obstruct, perfor, adhere, nodes, differ, extent, surg]
