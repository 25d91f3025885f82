# SurvSet's copy, which holds 461 of the 500 patients. scikit-survival has them all, but cannot be
# installed from wheels on Apple Silicon.
title: Death within a year of a heart attack, Worcester
data: {cohort: whas500}
outcome: {column: event, time: time, horizon: 365, unit: days}
derive:
  killip: max(4 * sho, 2 * chf, 1)
  timi: hr * (age / 10)^2 / sysbp
  c_acs: (age >= 75) + (killip > 1) + (sysbp < 100) + (hr > 100)
models:
  GRACE:
    # -7.7035, plus the terms for creatinine (0.1823), enzymes (0.47) and ST deviation (0.8755).
    intercept: -6.1757
    coefficients: {age: 0.0531, hr: 0.0087, sysbp: -0.0168, killip: 0.6931}
  TIMI index: {score: timi}
  C-ACS: {score: c_acs}
predictors:
  legacy: [age, hr, sysbp, chf, sho]
  current: [age, hr, sysbp, chf, sho, diasbp, bmi, gender, cvd, afb, av3, miord, mitype]
