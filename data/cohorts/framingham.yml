title: Coronary disease within ten years, Framingham
data: {cohort: framingham}
outcome: {column: event, time: time, horizon: 3652, unit: days}
derive:
  male: sex == 1
  # SCORE for high-risk regions: the ten-year hazards of coronary and of other vascular death.
  coronary: >-
    exp(0.24 * (scl / 38.67 - 6) + 0.018 * (sbp - 120))
    * (male * exp(-21.0) * ((age - 10)^4.62 - (age - 20)^4.62)
    + (1 - male) * exp(-28.7) * ((age - 10)^6.23 - (age - 20)^6.23))
  other: >-
    exp(0.02 * (scl / 38.67 - 6) + 0.022 * (sbp - 120))
    * (male * exp(-25.7) * ((age - 10)^5.47 - (age - 20)^5.47)
    + (1 - male) * exp(-30.0) * ((age - 10)^6.42 - (age - 20)^6.42))
  score_risk: min(2 - exp(-coronary) - exp(-other), 0.999)
exclude:
  No cholesterol: {column: scl, blank: true}
models:
  SCORE: {risk: score_risk}
predictors:
  legacy: [age, sex, sbp, scl]
  current: [age, sex, sbp, scl, dbp, bmi]
