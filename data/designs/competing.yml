title: Progression of monoclonal gammopathy within twenty years
data: {cohort: mgus2}
derive:
  status: pstat + 2 * death * (1 - pstat)
outcome: {column: status, event: 1, competing: 2, time: ptime, horizon: 240, unit: months}
exclude:
  No M-spike recorded: {column: mspike, blank: true}
models:
  M-spike: {score: mspike}
predictors: [age, sex, hgb, creat, mspike]
learners: logistic
