title: AIDS or death within 240 days in a trial of HIV treatment
data: {cohort: actg}
outcome: {column: event, time: time, horizon: 240, unit: days}
derive:
  depletion: -cd4
models:
  CD4 count: {score: depletion}
predictors:
  current: [cd4, karnof, priorzdv, age, tx, sex, raceth, ivdrug, hemophil]
