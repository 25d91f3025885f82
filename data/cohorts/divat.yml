title: Death within five years of a kidney transplant
data: {cohort: divat}
outcome: {column: event, time: time, horizon: 1826, unit: days}
models:
  Age: {score: ageR}
predictors:
  current: [ageR, ageD, sexeR, ante_diab, pra]
