title: Death within five years in primary biliary cholangitis
data: {cohort: pbc}
outcome: {column: status, event: 2, competing: 1, time: time, horizon: 1826, unit: days}
models:
  # Christensen et al. 1993, from a secondary source. Its units are umol/L and g/L, and its
  # baseline is exp(-0.035 * 5). Bleeding was not recorded, and is taken as absent.
  Christensen:
    baseline_survival: 0.8395
    coefficients:
      log10(17.1 * bili) - 1.53: 2.53
      10 * albumin - 34.3: -0.085
      age - 55: 0.04
      ascites: 1.39
predictors: [age, bili, albumin, ascites, edema, protime, copper, ast]
learners: logistic
imputations: 20
