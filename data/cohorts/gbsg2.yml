title: Recurrence or death within five years of breast cancer surgery
data: {cohort: gbsg2}
outcome: {column: event, time: time, horizon: 1826, unit: days}
derive:
  capped_nodes: min(pnodes, 19)
  capped_pgr: min(progrec, 1360)
  grade: 1 + (tgrade == 'II') + 2 * (tgrade == 'III')
models:
  McLernon:
    baseline_survival: 0.80385
    knots: {capped_nodes: [0, 1, 9]}
    coefficients:
      20 < tsize <= 50: 0.342
      tsize > 50: 0.574
      tgrade == 'III': 0.362
      capped_nodes: 0.304
      rcs(capped_nodes, 1): -0.811
  McLernon with PgR:
    baseline_survival: 0.76055
    knots: {capped_nodes: [0, 1, 9], capped_pgr: [0, 41, 486]}
    coefficients:
      20 < tsize <= 50: 0.320
      tsize > 50: 0.554
      tgrade == 'III': 0.305
      capped_nodes: 0.305
      rcs(capped_nodes, 1): -0.820
      capped_pgr: -0.003
      rcs(capped_pgr, 1): 0.013
  NPI: {published: npi, columns: {size_mm: tsize, nodes: pnodes}}
predictors:
  legacy: [tsize, tgrade, pnodes]
  current: [tsize, tgrade, pnodes, age, progrec, estrec, horTh, menostat]
