title: Death within five years in primary biliary cholangitis, Mayo Clinic
data: {cohort: pbc}
# A liver transplant is the competing event.
outcome: {column: status, event: 2, competing: 1, time: time, horizon: 1826, unit: days}
derive:
  christensen: >-
    2.53 * (log10(17.1 * bili) - 1.53) - 0.085 * (10 * albumin - 34.3) + 0.04 * (age - 55)
  albi: 0.66 * log10(17.1 * bili) - 0.085 * 10 * albumin
models:
  Mayo:
    baseline_survival: 0.774
    centre: 5.07
    coefficients: {log(bili): 0.871, log(albumin): -2.53, age: 0.039, log(protime): 2.38, edema: 0.859}
  Christensen:
    baseline_survival: 0.83946  # exp(-0.035 * 5 years)
    coefficients: {christensen: 1, ascites: 1.39}
  ALBI: {score: albi}
predictors:
  legacy: [age, bili, albumin, protime, edema]
  current: [age, bili, albumin, protime, edema, sex, ascites, hepato, spiders, chol, copper,
            alk.phos, ast, trig, platelet, stage]
