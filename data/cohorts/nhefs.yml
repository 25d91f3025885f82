title: Death in 1983-92 among people who smoked in 1971, United States
data: {cohort: nhefs}
outcome: {column: death}
derive:
  age82: age + 11
  # SCORE for low-risk regions: the ten-year hazards of coronary and of other vascular death.
  # `sex` is 1 for women, and `qsmk` is 1 for those who had stopped smoking.
  coronary: >-
    exp(0.71 * (1 - qsmk) + 0.24 * (cholesterol / 38.67 - 6) + 0.018 * (sbp - 120))
    * ((1 - sex) * exp(-22.1) * ((age82 - 10)^4.71 - (age82 - 20)^4.71)
    + sex * exp(-29.8) * ((age82 - 10)^6.36 - (age82 - 20)^6.36))
  other: >-
    exp(0.63 * (1 - qsmk) + 0.02 * (cholesterol / 38.67 - 6) + 0.022 * (sbp - 120))
    * ((1 - sex) * exp(-26.7) * ((age82 - 10)^5.64 - (age82 - 20)^5.64)
    + sex * exp(-31.0) * ((age82 - 10)^6.62 - (age82 - 20)^6.62))
  score_risk: min(2 - exp(-coronary) - exp(-other), 0.999)
exclude:
  No blood pressure or cholesterol: {column: score_risk, blank: true}
models:
  SCORE: {risk: score_risk}
predictors:
  legacy: [age, sex, qsmk, sbp, cholesterol]
  current: [age, sex, qsmk, sbp, cholesterol, dbp, race, school, ht, wt82, wt82_71, smokeintensity,
            smokeyrs, bronch, weakheart, tumor, exercise, active]
