title: Death within five years of breast cancer surgery, refitted every year
data: {cohort: rotterdam}
outcome: {column: died, time: months, horizon: 60, unit: months}
split: {column: year, yearly_from: 1988}
models:
  NPI: {published: npi}
  PREDICT: {published: predict21}
