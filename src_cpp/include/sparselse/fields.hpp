// The fields of a fit. This one table gives the members of Fit in C++ and in Python, the layout in
// which the library writes them, and the value that each has in a pickle older than the field.
#pragma once

// clang-format off
/// X(kind, name, default, meaning). A Number is complex if the data is. Plurals have an entry for
/// each column.
#define SPARSELSE_FIELDS(X) \
  X(Numbers, coef, 0, "Step 3: least squares on the support, and exact zeros elsewhere.") \
  X(Numbers, coef_lse, 0, "Step 1: least squares on all columns.") \
  X(Numbers, coef_lp, 0, "Step 2: `coef_lse`, soft-thresholded.") \
  X(Reals, threshold, 0, "Each column's threshold in step 2, in the units of its coefficient.") \
  X(Flags, support, 0, "Which columns are kept.") \
  X(Flags, aliased, 0, "Which columns depend on earlier ones.") \
  X(Errors, standard_error, 0, "The standard errors of `coef`, given the support; 0 outside it.") \
  X(Reals, pair_correlation, 0, "Between the estimates of a term of two real columns; else 0.") \
  X(Reals, origin, 0, "What was subtracted from each column, to keep its digits.") \
  X(Number, intercept, 0, "The constant term; 0 if none was fitted.") \
  X(Number, level, 0, "The constant term for the columns less their `origin`.") \
  X(Real, intercept_stderr, 0, "The standard error of the intercept.") \
  X(Real, noise_std, 0, "The noise's deviation in a row of weight 1, after any whitening.") \
  X(Real, rss, 0, "The weighted residual sum of squares.") \
  X(Count, n_samples, 0, "The number of rows that counted as samples.") \
  X(Real, n_effective, 0, "The N that the rule used: `n_samples`, or less under forgetting.") \
  X(Count, n_aliased, 0, "The number of aliased real columns.") \
  X(Flag, refined, 0, "Whether the default rule searched, so `support` may differ from step 2's.") \
  X(Count, noise_order, 0, "The order of the autoregression that whitened the rows, or 0.")
// clang-format on
