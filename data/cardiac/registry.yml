# Parameters of the simulated cardiac surgery registry (analysis/book/datasets/cardiac.py).
# Every `basis` begins with "sourced" or "assumed". A mapping from years to values is
# interpolated linearly, and is constant beyond its ends.

periods:
  basis: sourced (Dong 2023)
  patients: {1996: 420639, 2012: 157196, 2017: 69891}  # after exclusions, by first year
  last_year: 2019

volume:
  basis: assumed, except that 2019 ends on 31 March (Dong 2023)
  by_year: {1996: 0.25, 2002: 1.0, 2008: 1.1, 2012: 1.0, 2018: 1.0, 2019: 0.25}

hospitals:
  basis: sourced for the count (Dong 2023); the spreads are assumed
  count: 45
  sd_log_size: 0.5
  sd_log_odds: 0.2
  case_mix_share: 0.02  # of the variance of each factor below

excluded:
  basis: sourced for the reasons and for unknown_outcome (Dong 2023); other counts are assumed
  patients:
    {child: 600, congenital: 6000, transplant: 2500, mechanical support: 900, unknown_outcome: 4244}

blanks:
  basis: assumed to fall at random, at a rate that gives the 1.7% of Dong 2023 over all items
  rate: 0.021
  never:
    [age_years, female, other_than_isolated_cabg, weight_of_intervention, thoracic_aorta_surgery]

recorded_from_2012:
  basis: sourced for the year (Dong 2023); these are the items that only EuroSCORE II asks for
  columns:
    [insulin_diabetes, poor_mobility, ccs4_angina, nyha_class, renal_function, lv_function,
     pulmonary_hypertension, urgency, weight_of_intervention, weight_kg]

# Each trait is a standard normal variable: its `loadings` on these independent factors, plus
# noise of its own, plus a `shift` that moves with the year. That makes the traits correlate.
factors: [age, vascular, acuity, heart_failure, valve, renal]

# A measurement maps its normal variable to a value through `percentiles`.
measurements:
  age_years:
    basis: sourced for the mean, SD and skew in 2010-11 (Grant 2012); the trend is assumed
    percentiles: {0.01: 18, 1: 30, 5: 45.5, 25: 61, 50: 69, 75: 75.5, 95: 83, 99: 87, 99.99: 95}
    loadings: {age: 1.0}
    shift: {1996: -0.55, 2002: -0.33, 2010: 0}
  weight_kg:
    basis: sourced for the mean and SD (one UK centre); the lower weight of women is assumed
    percentiles: {0.01: 42, 5: 60, 25: 73, 50: 82.5, 75: 93, 95: 109, 99.99: 160}
    loadings: {age: -0.05}
    ratio_in_women: 0.85
  creatinine_umol_l:
    basis: sourced for the quartiles (one UK centre); the tails are assumed
    percentiles: {0.01: 35, 5: 60, 25: 79, 50: 91.5, 75: 106.5, 95: 150, 98: 200, 99: 300, 99.99: 900}
    loadings: {renal: 0.8, age: 0.05, vascular: 0.2, heart_failure: 0.2, acuity: 0.15}
    ratio_in_women: 0.85
  ejection_fraction:
    basis: assumed
    percentiles: {0.01: 10, 1: 20.5, 5: 30.5, 26: 50.5, 60: 58, 99.99: 78}
    loadings: {heart_failure: -0.6, acuity: -0.25, vascular: -0.2, valve: 0.15}
  pa_systolic_mmhg:
    basis: assumed
    percentiles: {0.01: 12, 50: 23, 90: 30.5, 97: 55.5, 99.99: 110}
    loadings: {heart_failure: 0.5, valve: 0.45, age: 0.1}
    shift: {1996: -0.4, 2011: 0}

# A condition is present in the top `share` of its normal variable, and only in patients who
# have the condition named by `only_if`.
conditions:
  female:
    basis: sourced (Grant 2012)
    share: 0.275
    loadings: {age: 0.12, valve: 0.3, vascular: -0.1}
  other_than_isolated_cabg:
    basis: sourced for 2002 and 2016 (Ohri 2021); other years are assumed
    share: {1996: 0.28, 2002: 0.334, 2012: 0.5, 2016: 0.583, 2019: 0.56}
    loadings: {valve: 0.85, heart_failure: 0.15, age: 0.1}
  thoracic_aorta_surgery:
    basis: assumed
    share: {1996: 0.1, 2011: 0.125}
    only_if: other_than_isolated_cabg
    loadings: {age: -0.3, acuity: 0.3}
  active_endocarditis:
    basis: assumed
    share: {1996: 0.035, 2011: 0.045}
    only_if: other_than_isolated_cabg
    loadings: {acuity: 0.55, age: -0.3, renal: 0.15}
  postinfarct_septal_rupture:
    basis: assumed
    share: 0.004
    only_if: other_than_isolated_cabg
    loadings: {acuity: 0.8, heart_failure: 0.3}
  insulin_diabetes:
    basis: assumed
    share: {1996: 0.035, 2011: 0.055}
    loadings: {vascular: 0.45, renal: 0.2, valve: -0.2}
  chronic_pulmonary_disease:
    basis: assumed
    share: {1996: 0.085, 2011: 0.125}
    loadings: {vascular: 0.3, age: 0.12, heart_failure: 0.2}
  extracardiac_arteriopathy:
    basis: assumed
    share: {1996: 0.09, 2011: 0.11}
    loadings: {vascular: 0.6, age: 0.18, valve: -0.1}
  poor_mobility:
    basis: assumed
    share: {1996: 0.025, 2011: 0.04}
    loadings: {vascular: 0.3, age: 0.2, heart_failure: 0.15}
  neurological_dysfunction:
    basis: assumed
    share: 0.75
    only_if: poor_mobility
    loadings: {}
  previous_cardiac_surgery:
    basis: assumed
    share: 0.06
    loadings: {valve: 0.4, heart_failure: 0.15, age: -0.08}
  critical_preoperative_state:
    basis: assumed
    share: {1996: 0.025, 2011: 0.034}
    loadings: {acuity: 0.75, heart_failure: 0.3}
  dialysis:
    basis: assumed
    share: 0.01
    loadings: {renal: 0.9, vascular: 0.25, heart_failure: 0.2, acuity: 0.15}
  ccs4_angina:
    basis: assumed
    share: 0.09
    loadings: {acuity: 0.5, valve: -0.35, vascular: 0.15}
  unstable_angina:
    basis: assumed
    share: 0.26
    only_if: ccs4_angina
    loadings: {acuity: 0.5}
  recent_mi:
    basis: assumed
    share: {1996: 0.1, 2011: 0.215}
    loadings: {acuity: 0.5, valve: -0.55, vascular: 0.15}

# A grade takes its levels in order, in the stated shares.
grades:
  nyha_class:
    basis: assumed
    shares: {"1": 0.29, "2": 0.4, "3": 0.26, "4": 0.05}
    loadings: {heart_failure: 0.55, valve: 0.25, acuity: 0.2, age: 0.1}
  urgency:
    basis: assumed
    shares: {elective: 0.671, urgent: 0.29, emergency: 0.035, salvage: 0.004}
    loadings: {acuity: 0.85, valve: -0.15}
    shift: {1996: -0.15, 2011: 0}
  weight_of_intervention:
    basis: assumed; the shares are among operations other than isolated CABG
    shares: {single_non_cabg: 0.52, two_procedures: 0.403, three_or_more: 0.077}
    loadings: {age: 0.2, vascular: 0.2, heart_failure: 0.15}
    shift: {1996: -0.25, 2011: 0}

# The true log-odds of death in hospital: the year's intercept, the hospital's effect, and
# `strength` times the sum of these terms. "a * b" is a product.
true_risk:
  basis: >-
    assumed. The terms were chosen in the region of the two scores' coefficients.
    The intercepts were set to meet the published mortality, and the strength to meet the
    published AUC of EuroSCORE II. No learner's result entered into any of them.
  intercept: {1996: -5.37, 2002: -5.53, 2013: -6.31, 2016: -6.34, 2019: -6.39}
  strength: 1.155
  terms:
    decades_over_50: 0.2
    decades_over_70: 0.3
    female: 0.3
    insulin_diabetes: 0.3
    chronic_pulmonary_disease: 0.3
    extracardiac_arteriopathy: 0.45
    poor_mobility: 0.25
    neurological_dysfunction: 0.15
    previous_cardiac_surgery: 1.0
    active_endocarditis: 0.55
    critical_preoperative_state: 0.95
    ccs4_angina: 0.15
    unstable_angina: 0.2
    recent_mi: 0.2
    thoracic_aorta_surgery: 0.65
    postinfarct_septal_rupture: 1.4
    dialysis: 1.0
    tens_of_clearance_under_90: 0.13
    tens_of_ejection_fraction_under_55: 0.27
    tens_of_pa_pressure_over_30: 0.12
    nyha_class=2: 0.1
    nyha_class=3: 0.3
    nyha_class=4: 0.6
    urgency=urgent: 0.35
    urgency=emergency: 1.0
    urgency=salvage: 1.8
    weight_of_intervention=single_non_cabg: 0.2
    weight_of_intervention=two_procedures: 0.6
    weight_of_intervention=three_or_more: 1.0
    # Acute dissection is worse than its parts; markers of one crisis overlap.
    emergency * thoracic_aorta_surgery: 0.5
    emergency * critical_preoperative_state: -0.4
    previous_cardiac_surgery * active_endocarditis: -0.3
    critical_preoperative_state * tens_of_ejection_fraction_under_55: -0.1
    # Age matters less in an emergency, and sex less outside bypass grafting.
    emergency * decades_over_50: -0.1
    female * other_than_isolated_cabg: -0.15
    # Care of the old and of repeat operations improved faster than the rest.
    decades_before_2012 * decades_over_70: 0.15
    decades_before_2012 * previous_cardiac_surgery: 0.15
