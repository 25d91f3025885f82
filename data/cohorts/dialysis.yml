title: Death within a year of starting dialysis
data: {cohort: dialysis}
outcome: {column: event, time: time, horizon: 12, unit: months}
models:
  Age: {score: age}
predictors:
  current: [age, disease]
