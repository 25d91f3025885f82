title: Death within three years in primary biliary cholangitis, six European hospitals
data: {cohort: pbc3}
outcome: {column: event, time: time, horizon: 1096, unit: days}
derive:
  albi: 0.66 * log10(bili) - 0.085 * alb
  newcastle: 0.0742 * age + 0.195 * log(bili) + 0.261 * log(alkph) - 2.7878 * alb / 35
models:
  Christensen:
    baseline_survival: 0.90032  # exp(-0.035 * 3 years)
    coefficients: {log10(bili) - 1.53: 2.53, alb - 34.3: -0.085, age - 55: 0.04, gibleed: 0.65}
  ALBI: {score: albi}
  Newcastle: {score: newcastle}
predictors:
  legacy: [age, bili, alb, gibleed]
  current: [age, bili, alb, gibleed, crea, alkph, asptr, weight, tment, sex, stage]
