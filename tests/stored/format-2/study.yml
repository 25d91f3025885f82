title: A study file with described columns
simulated: true
data: patients.csv
outcome: {column: died, event: "yes"}
split: {column: year, update_from: 2018, holdout_from: 2021}
models:
  registry: {risk: registry_risk}
  frailty: {score: frailty}
  equation: {intercept: -6.9, coefficients: {age: 0.045, creatinine: 0.012, sex=male: 0.2}}
  npi: {published: npi, columns: {size_mm: tumour}}
  pasted:
    intercept: -4
    coefficients: {"floor(age / 10)": 0.4, "among(ward, '01', '3A')": 0.2, "if(blank(creatinine), 0.5, expit(creatinine))": 0.3}
    fill: {age: 70, ward: "02"}
predictors:
  bedside: [age, sex, creatinine, grade, smoker, ward]
exclude:
  too young: {column: age, below: 35}
missing: {creatinine: ["999"]}
thresholds: [0.05, 0.1]
cluster: hospital
subgroups: [sex]
seed: 7
patient: person
smallest_group: 5
columns:
  age: {label: Age, unit: years, range: [18, 110], recode: {"> 85": 88}}
  smoker: {blank: "no"}
