title: Death within 30 days of surgery
simulated: true
data: cohort.csv
outcome: {column: died}
split: {column: year, holdout_from: 2021}
columns:
  age: {label: Age, unit: years}
  creatinine: {label: Creatinine, unit: µmol/L}
models:
  registry: {risk: registry_risk}
  frailty scale: {score: frailty}
  renal:
    intercept: -6.9
    coefficients: {age: 0.045, creatinine: 0.012, emergency: 0.9}
predictors:
  bedside: [age, sex, diabetes, emergency, creatinine, frailty]
learners: [logistic, xgboost]
thresholds: [0.05, 0.1, 0.2]
cluster: hospital
subgroups: [sex, age]
