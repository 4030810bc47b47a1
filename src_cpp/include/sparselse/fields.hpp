// The fields of a fit. This one table gives the members of Fit in C++ and in Python, the layout in
// which the library writes them, and the value that each has in a pickle older than the field.
#pragma once

#include <cmath>

// clang-format off
/// X(kind, name, default, meaning). A Number is complex if the data is. Plurals have an entry for
/// each column. A List, and a list of Rows, has any length.
#define SPARSELSE_FIELDS(X) \
  X(Numbers, coef, 0, "Step 3: least squares on the support, and exact zeros elsewhere.") \
  X(Numbers, coef_lse, 0, "Step 1: least squares on all columns.") \
  X(Numbers, coef_lp, 0, "Step 2: `coef_lse`, soft-thresholded.") \
  X(Reals, threshold, 0, "Each column's threshold in step 2, in the units of its coefficient.") \
  X(Flags, support, 0, "Which columns are kept.") \
  X(Flags, aliased, 0, "Which columns depend on earlier ones.") \
  X(Errors, standard_error, 0, "The standard errors of `coef`, given the support; 0 outside it.") \
  X(Errors, standard_error_lse, NAN, "The standard errors of `coef_lse`.") \
  X(Reals, pair_correlation, 0, "The correlation within a term of two real columns; else 0.") \
  X(Numbers, center, 0, "Each column's mean, less its `origin`; 0 without an intercept.") \
  X(Reals, origin, 0, "What was subtracted from each column, to keep its digits.") \
  X(Number, intercept, 0, "The constant term; 0 if none was fitted.") \
  X(Number, level, 0, "The constant term for the columns less their `origin`.") \
  X(Real, intercept_stderr, 0, "The standard error of the intercept.") \
  X(Number, level_lse, NAN, "The `level` that goes with `coef_lse`.") \
  X(Real, intercept_stderr_lse, NAN, "The standard error of the intercept in step 1.") \
  X(Real, r2, NAN, "The share of y's squares explained; about its mean if there is an intercept.") \
  X(Real, residual_std, NAN, "As `noise_std`, but before any whitening.") \
  X(Real, df, NAN, "The residual degrees of freedom; infinite if the noise level was given.") \
  X(Real, df_lse, NAN, "The residual degrees of freedom of step 1.") \
  X(Real, noise_std, 0, "The noise's deviation in a row of weight 1, after any whitening.") \
  X(Real, rss, 0, "The weighted residual sum of squares.") \
  X(Count, n_samples, 0, "The number of rows that counted as samples.") \
  X(Real, n_effective, 0, "The N that the rule used: `n_samples`, or less under forgetting.") \
  X(Count, n_aliased, 0, "The number of aliased real columns.") \
  X(Flag, refined, 0, "Whether the default rule searched, so `support` may differ from step 2's.") \
  X(Count, noise_order, 0, "The order of the autoregression that whitened the rows, or 0.") \
  X(List, noise_filter, 0, "The whitening filter, latest lag first; (re, im) pairs if complex.") \
  X(Flag, unequal, 0, "Whether the standard errors allow for unequal noise variances (HC3).") \
  X(Count, noise_finding, 0, "0 unchecked, 1 white, 2 coloured, 3 unequal, 4 few rows.") \
  X(Real, noise_evidence, 0, "The autocorrelation or variance ratio that the check found.") \
  X(Real, mean_score, 0, "The residuals' mean in standard errors, if the noise was checked.") \
  X(Flag, outliers_suspected, 0, "Whether a few rows that were not left out carry the RSS.") \
  X(Rows, outliers, 0, "The numbers of the rows that a robust fit left out.") \
  X(List, covariance_root, 0, "A square S, by rows: S'S is the covariance of the kept real " \
                              "coefficients and, if there is one, of the constant at `center`.")
// clang-format on
