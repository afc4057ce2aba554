"""Competing variants over time.

`pipeline.fit_variation` selects the tokens (`selection`), tabulates them (`tables`), fits them (`models`) and returns a
`result.VariationResult`. The numerical modules take and return plain arrays:

- `variants.VariantCounts.from_arrays` validates the input of all fits.
- `logistic` fits S-curves with a random effect for authors: `fit_logistic_curve` for one table or a pooled class,
  `fit_logistic_curves` for each base or for many pairs, and `compute_curve_band` for a figure.
- `hypotheses` has `run_lack_of_fit_test` and `estimate_predictor_effects`.
- `bases.compare_bases` tests the constant rate hypothesis, and which bases lead.
- `periodization` has `cluster_neighbors` and `find_period_breaks`.
- `productivity.compute_productivity` compares type and hapax counts at equal sample size.
"""
