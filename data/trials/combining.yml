# Settings for the trial of when combining helps. Every value is assumed, none is sourced.
# The keys are explained in analysis/book/simulations/combining/worlds.py.

# The risk at which net benefit is measured.
threshold: 0.2

# The only scenarios and seed that the rule for recommending a model may be tuned on.
development:
  seed: 1
  effects: [0.7, 0.6, 0.5, 0.4, 0.3, 0.0]
  intercept: -1.8
  error: 0.2
  shift: -0.6
  slope: 0.75
  change: 0.2
  bend: 0.4
  hospitals: {25: 30, 100: 15, 500: 6, 2500: 3}

# What the book reports. Never tune the rule on these.
confirmation:
  seed: 2
  effects: [0.9, 0.5, 0.4, 0.3, 0.3, 0.2, 0.1, 0.0]
  intercept: -2.2
  error: 0.15
  shift: 0.5
  slope: 0.8
  change: 0.15
  bend: 0.5
  hospitals: {25: 30, 75: 15, 300: 8, 2500: 4}
