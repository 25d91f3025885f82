title: Death within three years in advanced prostate cancer
data: {cohort: prostate}
outcome: {column: event, time: time, horizon: 36, unit: months}
exclude:
  No stage-grade index: {column: sg, blank: true}
models:
  Stage-grade index: {score: sg}
predictors:
  current: [sg, age, wt, sbp, dbp, hg, sz, ap, stage, rx, pf, hx, ekg, bm]
