title: Death within five years of a diagnosis of monoclonal gammopathy
data: {cohort: mgus2}
outcome: {column: death, time: futime, horizon: 60, unit: months}
split: {column: dxyr, holdout_from: 1980}
models:
  Age: {score: age}
predictors: [age, sex, hgb, creat]
learners: logistic
