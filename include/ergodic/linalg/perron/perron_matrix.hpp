#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include <ergodic/core/enclosure.hpp>
#include <ergodic/core/memo.hpp>
#include <ergodic/core/progress.hpp>
#include <ergodic/core/wide.hpp>
#include <ergodic/linalg/operator.hpp>

// What the Perron solvers share. docs/proofs/perron.md has the arguments.
namespace ergodic::detail {

/// With a potential V, the matrix B = diag(e^V) (rates + diag(stay)) in discrete time, where
/// stay + exit + leak is 1, and B = rates + diag(V - exit - leak) in continuous time. Its *root* is
/// the logarithm of its top eigenvalue in the first case, and that eigenvalue in the second.
/// Everything is borrowed.
template <Real Scalar>
struct PerronMatrix {
  Time time;
  const Operator<Scalar>& rates;
  const Vector<Scalar>& exit;  ///< The row sums of the rates.
  const Vector<Scalar>& stay;
  const Vector<Scalar>& leak;  ///< Empty for none.
  /// Enclosures hold for all rates within this relative distance of those given.
  Scalar entry_error;
  const Monitor& monitor;
  const Memo& memo;

  [[nodiscard]] Index size() const { return rates.size(); }
  [[nodiscard]] bool discrete() const { return time == Time::discrete; }
  [[nodiscard]] Scalar leak_at(Index x) const { return leak.size() > 0 ? leak[x] : Scalar(0); }
  [[nodiscard]] Scalar largest_leak() const {
    return leak.size() > 0 ? leak.maxCoeff() : Scalar(0);
  }
  /// The size of the terms that cancel in a row of B g - e^root g, apart from the potential.
  [[nodiscard]] Scalar diagonal_size() const {
    return discrete() ? Scalar(1) : Scalar(exit.maxCoeff() + largest_leak());
  }
  /// The relative error of one entry of a product with a positive vector.
  [[nodiscard]] Scalar product_error() const {
    return epsilon<Scalar>() * (8 + Scalar(rates.widest_row()) / 2) + entry_error;
  }
};

/// When an iteration may stop.
template <Real Scalar>
struct PerronGoal {
  /// Added to the root before taking a relative width or error.
  Scalar offset{0};
  /// If not 0, a spread of this share of the root will do, in place of all attainable digits.
  Scalar relative_width{0};
  /// The stationary law of a reversible matrix, or null. It makes the value accurate to second
  /// order, and then the value must meet `relative_error` too.
  const Vector<Scalar>* weights = nullptr;
  Scalar relative_error{0};
  /// Whether the vector will be a guess for others. If it takes work, it then overshoots the goal.
  bool is_guide = false;
  /// Reports no progress, as inside a parallel region.
  bool quiet = false;
};

/// An enclosure of the root, and the vector g that proves its upper end.
template <Real Scalar>
struct PerronPair {
  Enclosure<Scalar> root{};
  Vector<Scalar> log_vector{};  ///< Its largest entry is 0.
  /// Some vector whose logarithm is within `vector_error` of `log_vector` grows no faster than
  /// `rate` in any entry.
  Scalar rate = infinity<Scalar>();
  Scalar vector_error{0};
  /// How far the value may be from the root, leaving out the allowance for worst-case rounding.
  Scalar spread = infinity<Scalar>();
  bool iterated = true;              ///< False if the first guess was good enough.
  std::vector<Index> hard_states{};  ///< Where that guess grew most and least, and where g peaks.
};

/// The spread that counts as all digits, for a potential from -span to 0 and a root under `upper`.
template <Real Scalar>
[[nodiscard]] Scalar full_accuracy(const Scalar& span, const Scalar& upper) {
  return 512 * epsilon<Scalar>() * std::max<Scalar>(span, -upper);
}

/// The widest range of logarithms whose exponentials leave room for small rates.
template <Real Scalar>
[[nodiscard]] Scalar plain_log_range() {
  using std::log;
  return -log(tiniest<Scalar>()) / 2;
}

template <Real Scalar>
[[nodiscard]] WideVector<Scalar> wide_from_logs(const Vector<Scalar>& logs) {
  WideVector<Scalar> wide(logs.size());
  for (Index x = 0; x < logs.size(); ++x) {
    wide[x] = Wide<Scalar>::from_log(logs[x]);
  }
  return wide;
}

/// The logarithms of the entries over the largest.
template <Real Scalar>
[[nodiscard]] Vector<Scalar> logs_below_top(const WideVector<Scalar>& wide) {
  const Wide<Scalar> top = *std::max_element(wide.begin(), wide.end());
  Vector<Scalar> logs(static_cast<Index>(wide.size()));
  for (Index x = 0; x < logs.size(); ++x) {
    logs[x] = log(wide[x] / top);
  }
  return logs;
}

template <Real Scalar>
[[nodiscard]] Wide<Scalar> dot(const Row<Scalar>& row, const Wide<Scalar>* x) {
  Wide<Scalar> sum;
  for_each_entry(row, [&](Index j, const Scalar& value) { sum += x[j] * value; });
  return sum;
}

/// The product with a vector of any range. An operator that only knows products takes the vector
/// one band of magnitudes at a time, scaled to 1 or more so that a tiny entry does not underflow.
template <Real Scalar>
[[nodiscard]] WideVector<Scalar> wide_product(const Operator<Scalar>& matrix,
                                              const WideVector<Scalar>& x) {
  using std::abs;
  using std::sqrt;
  const Index n = matrix.size();
  WideVector<Scalar> y(n);
  if (matrix.lists_rows()) {
    RowBuffer<Scalar> buffer;
    for (Index i = 0; i < n; ++i) {
      y[i] = dot(matrix.row(i, buffer), x.data());
    }
    return y;
  }
  const Scalar faintest = sqrt(tiniest<Scalar>());
  std::vector<bool> taken(n);
  Vector<Scalar> band(n);
  Vector<Scalar> image;
  while (true) {
    Wide<Scalar> top;
    for (Index i = 0; i < n; ++i) {
      top = taken[i] ? top : std::max(top, abs(x[i]));
    }
    if (!(top > Wide<Scalar>())) {
      return y;
    }
    for (Index i = 0; i < n; ++i) {
      const Scalar share = taken[i] ? Scalar(0) : (x[i] / top).narrow();
      band[i] = abs(share) < faintest ? Scalar(0) : Scalar(share / faintest);
      taken[i] = taken[i] || band[i] != 0;
    }
    matrix.apply(band, image);
    top *= faintest;
    for (Index i = 0; i < n; ++i) {
      y[i] += top * image[i];
    }
  }
}

}  // namespace ergodic::detail
