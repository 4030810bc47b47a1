// Every part of the core on planted answers, at sizes around the vector and block edges, so that
// the sanitizers see each path.
#include "check.hpp"

using namespace sparselse;

template <class Scalar>
static void every_entry_point(Index rows, Index n, bool intercept) {
  using Table = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  constexpr bool complex = Eigen::NumTraits<Scalar>::IsComplex;
  Table A = gaussian(rows, n, 0.9).cast<Scalar>();
  if constexpr (complex) A.imag() = gaussian(rows, n);
  const Table y = Scalar(2) * A.col(n / 2) + (1e-3 * gaussian(rows, 1)).cast<Scalar>();
  const Vector weights = gaussian(rows, 1).cwiseAbs().array() + 0.5;
  const Shape shape{n, 1, complex};
  const auto rule = std::make_shared<Calibrated>(Calibrated::Settings{{}, 1e-2, 0, {}});
  const Options options{rule, intercept, 1, {}};
  Vector expected = Vector::Zero(shape.unknowns()), coef = expected, records(Record::size(shape));
  expected[n / 2 * shape.parts()] = 2;
  const auto right = [&](const double* x) {
    return (Eigen::Map<const Vector>(x, expected.size()) - expected).norm() < 1e-2;
  };
  const double* recorded = Record(records.data(), shape)[Record::coef];
  const Data data(A, y, weights);

  for (Noise noise : {Noise::white, Noise::autoregressive}) {
    Fitter(shape, options, rows).fit(data, records.data(), noise, 2);
    CHECK(right(recorded));
  }
  double constant[2];
  Solver(A, options, weights).solve(y, coef.data(), constant);
  CHECK(right(coef.data()));
  const Path path = trace_path(data, options, true);
  CHECK(right(&path.coef(1, 0)));
  Matrix errors;
  cross_validate(data, {{0, rows / 2, rows}}, {rule}, options, errors, records.data());
  CHECK(right(recorded));

  for (Index window : {Index{0}, 2 * n + 37}) {
    Stream stream(shape, options, window);
    stream.update(A, y, weights);
    for (Index i = 0; i < std::min<Index>(rows, 70); ++i) stream.step(A.row(i), y.row(i));
    if (!window) stream.merge(stream);
    CHECK(right(stream.coefficients().data()));
    CHECK(stream.as_complex().samples() == stream.samples());
  }
}

static void lagged_signals() {
  Matrix signals = gaussian(2, 1001);
  const Matrix noise = gaussian(1, 1001);
  for (Index t = 1; t < 1001; ++t) {
    signals(0, t) = 0.5 * signals(0, t - 1) + signals(1, t) * signals(1, t - 1) + 1e-3 * noise(t);
  }
  const Monomials terms({{{0, 1}}, {{1, 2}}, {{1, 0}, {1, 1}}}, 2, 2);
  const Indices joins{383, 385, 1000};
  const LaggedRows rows(terms, signals, joins);
  Vector records(Record::size(rows.shape));
  Fitter(rows.shape, {}).fit(rows, records.data());
  const double* coef = Record(records.data(), rows.shape)[Record::coef];
  Matrix simulated = signals;
  CHECK(coef[1] == 0 && terms.simulate(simulated, 2, coef, 0) == 1001);
  CHECK((simulated - signals).cwiseAbs().maxCoeff() < 0.01);
}

static void lines_in_coloured_noise() {
  const Vector t = Vector::LinSpaced(777, 0, 776), frequencies = Vector::LinSpaced(3, 0.1, 0.3);
  Vector y = 0.01 * gaussian(1, 777, 0.9).transpose();
  y += synthesize(t, frequencies, Eigen::Vector3d(0, 2, 0), Vector::Ones(3)).row(0).transpose();
  const SinusoidRows rows(t, frequencies, true, y);
  Vector records(Record::size(rows.shape));
  const Options options{nullptr, true, 1, {{6}, {0, 0, 1, 1, 2, 2, 3}, {}, rows.resolution()}};
  Fitter(rows.shape, options, rows.count, rows.slack)
      .fit(rows, records.data(), Noise::autoregressive);
  const Record record(records.data(), rows.shape);
  const Matrix lines = describe_lines(record, 3, false);
  CHECK(record[Record::noise_order] == 1);
  CHECK((lines.row(0) - Eigen::RowVector3d(0, 2, 0)).norm() < 0.01);
}

static void a_bad_entry_is_located() {
  Matrix A = gaussian(50, 3);
  const Vector y = A.col(0);
  A(41, 2) = std::nan("");
  Stream stream({3});
  try {
    stream.update(A, y);
    CHECK(false);
  } catch (const BadEntry& bad) {
    CHECK(bad.row == 41 && bad.column == 2 && stream.samples() == 0);
  }
}

int main() {
  for (Index n : {1, 2, 3, 4, 5, 7, 8, 9, 17, 33}) {
    for (Index rows : {3 * n + 20, Index{385}, Index{1024}}) {
      every_entry_point<double>(rows, n, rows % 2);
      every_entry_point<float>(rows, n, n % 2);
      every_entry_point<std::complex<double>>(rows, n, n % 2);
    }
  }
  every_entry_point<double>(40'001, 10, true);
  lagged_signals();
  lines_in_coloured_noise();
  a_bad_entry_is_located();
}
