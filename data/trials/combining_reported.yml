# The confirmation scenarios of the trial of combining, committed before their first run. Never tune
# anything on them, and never change them. Every value is assumed. The two lower levels of risk give
# an O/E of about 0.34 and 0.74, as the two EuroSCOREs have in the simulated cardiac registry.
reported:
  seed: 4
  effects: [0.8, 0.55, 0.45, 0.4, 0.35, 0.3, 0.2, 0.15, 0.0, 0.0]
  intercept: -1.4
  error: 0.12
  drifts:
    no drift: {}
    risks far too high: {shift: -1.42, slope: 0.9}
    risks too low: {shift: 0.7, slope: 0.8}
    changed effects: {shift: -0.57, change: 0.2, bend: 0.35}
  models:
    same inputs: {}
    different inputs: {lacking: 4}
  hospitals: {25: 10, 100: 7, 400: 4, 1600: 2}
