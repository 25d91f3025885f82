title: Relapse within three years in children with Wilms tumour
data: {cohort: nwtco}
outcome: {column: event, time: time, horizon: 1096, unit: days}
models:
  Stage: {score: stage}
predictors:
  current: [stage, age, instit, histol]
