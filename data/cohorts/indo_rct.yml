title: Pancreatitis after endoscopy of the bile and pancreatic ducts
data: {cohort: indo_rct}
outcome: {column: outcome, event: 1_yes}
models:
  Trial's score: {score: risk}
predictors:
  current: [age, gender, rx, sod, pep, recpanc, psphinc, precut, difcan, amp, paninj, acinar,
            pdstent, bsphinc, train]
