title: Progression within twenty years of monoclonal gammopathy
data: {cohort: mgus2}
derive:
  # 1 for progression, and 2 for death without it.
  status: pstat + 2 * (1 - pstat) * death
outcome: {column: status, event: 1, competing: 2, time: ptime, horizon: 240, unit: months}
exclude:
  No M-spike: {column: mspike, blank: true}
models:
  M-spike: {score: mspike}
predictors:
  current: [mspike, age, sex, hgb, creat]
