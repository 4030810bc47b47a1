// Small problems of a stack, fitted side by side for as long as nothing unusual happens to them.
#pragma once

#include <vector>

#include "core/fit/report.hpp"
#include "core/kernels/abreast.hpp"

namespace sparselse::core {

using kernels::Abreast;
using kernels::kAbreast;

/// It does what a Fitter does when the default rule accepts the three steps and the noise looks
/// white. Anything else, from a search to a bad entry, it leaves to a Fitter.
class AbreastFitter {
 public:
  static bool suits(const detail::Stack& stack, const Options& options);
  AbreastFitter(const detail::Stack& stack, const Options& options);

  /// Fits up to kAbreast problems from number `first` on. Returns a bit for each whose record is
  /// done; the others' records are undefined.
  unsigned fit(Index first, Index count, Results results);

 private:
  using Numbers = std::vector<Abreast>;
  using Flags = decltype(Abreast{} > 0);

  /// Least squares on some columns. The others have zeros throughout.
  struct Model {
    Model(Index n, Index width);
    void solve();
    /// The variance of the prediction at the origin, over that of the noise, less 1 / rows.
    Abreast leverage(const Numbers& mean) const;

    Index n, width;
    Numbers used, triangle;  // as in `orthogonalize`
    Numbers inverse;         // of R, transposed
    Numbers coef, variance;
    Abreast rss{};
  };
  /// What the rule needs for a model of some size.
  struct Limits {
    double ratio, loss;
  };

  kernels::AbreastColumns data() { return {data_.data(), rows_ | 1, rows_, n_ + 1}; }
  void load(const View& view, Index step, Index first, Index count, Index column);
  Flags prepare();
  Flags is_clear_of_rounding() const;
  Flags select();
  void write_fields();
  void write_root(Index lane, Record record) const;
  template <Record::Field name>
  Abreast* field() {
    constexpr Record::Place place = Record::place(name);
    return &record_[size_t(place.singles + place.plurals * n_)];
  }

  const detail::Stack& stack_;
  Index n_, rows_;
  bool intercept_, checks_noise_;
  double spare_, error_bound_;
  std::vector<Limits> limits_;  // by size
  Numbers data_, small_;        // the rows, and two copies of the triangle for the refit
  Numbers pivot_, offset_, mean_, energy_, raw_energy_;
  Model full_, kept_;
  Abreast size_{}, sigma_{};  // of the kept model
  Numbers record_;
};

}  // namespace sparselse::core
