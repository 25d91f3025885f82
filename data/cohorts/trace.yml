title: Death within five years of a heart attack, TRACE
data: {cohort: trace}
outcome: {column: event, time: time, horizon: 5, unit: years}
derive:
  impairment: -wmi
models:
  Wall motion: {score: impairment}
predictors:
  current: [wmi, age, sex, chf, diabetes, vf]
