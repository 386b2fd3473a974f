#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include <ergodic/linalg/exponentials.hpp>
#include <ergodic/linalg/perron/perron_matrix.hpp>
#include <ergodic/linalg/perron/reductions.hpp>

namespace ergodic::detail {

/// How fast a positive vector g grows under B in each state: log(B g / g), or B g / g in continuous
/// time. The root lies between the extremes (Collatz and Wielandt).
template <Real Scalar>
class LocalGrowth {
 public:
  /// For g = exp(log_vector), whose largest entry is 1.
  LocalGrowth(const PerronMatrix<Scalar>& matrix, const Vector<Scalar>& potential,
              const Vector<Scalar>& log_vector)
      : range_(-extremes(log_vector).least), growth_(matrix.size()) {
    if (range_ < 1 && (!matrix.discrete() || 4 * matrix.largest_leak() < 1)) {
      measure_flat(matrix, potential, log_vector);
    } else if (!(range_ < plain_log_range<Scalar>() &&
                 measure_plain(matrix, potential, log_vector))) {
      wide_vector_ = wide_from_logs(log_vector);
      measure_wide(matrix, potential, 4 * epsilon<Scalar>() * range_);
    }
  }

  LocalGrowth(const PerronMatrix<Scalar>& matrix, const Vector<Scalar>& potential,
              WideVector<Scalar> vector)
      : wide_vector_(std::move(vector)), growth_(matrix.size()) {
    measure_wide(matrix, potential, Scalar(0));
  }

  [[nodiscard]] const Vector<Scalar>& growth() const { return growth_; }
  /// The span of log g, if that was given.
  [[nodiscard]] const Scalar& range() const { return range_; }
  /// The extremes, with rounding allowed for.
  [[nodiscard]] const Scalar& lower() const { return proved_.least; }
  [[nodiscard]] const Scalar& upper() const { return proved_.greatest; }
  /// The extremes as computed.
  [[nodiscard]] const Scalar& least() const { return computed_.least; }
  [[nodiscard]] const Scalar& greatest() const { return computed_.greatest; }
  [[nodiscard]] Scalar spread() const { return greatest() - least(); }
  /// The spread that typical rounding causes, under which no vector can be told from a better one.
  [[nodiscard]] Scalar noise() const { return 4 * epsilon<Scalar>() * terms_.greatest; }

  /// g and rates * g are held either as plain scalars or as wide ones.
  [[nodiscard]] bool is_wide() const { return !wide_vector_.empty(); }
  [[nodiscard]] const Vector<Scalar>& vector() const { return vector_; }
  [[nodiscard]] const Vector<Scalar>& flow() const { return flow_; }
  [[nodiscard]] const WideVector<Scalar>& wide_vector() const { return wide_vector_; }
  [[nodiscard]] const WideVector<Scalar>& wide_flow() const { return wide_flow_; }

 private:
  /// Adds the potential to what `growth_` holds. That sums terms with the relative `error` and the
  /// total size `terms`, which is empty for 1.
  void record(const Vector<Scalar>& potential, const Scalar error, const Vector<Scalar>& terms) {
    const Scalar* sizes = terms.size() > 0 ? terms.data() : nullptr;
    over_packs<Scalar>(
        potential.size(), [this, error, sizes, potentials = potential.data(),
                           growths = growth_.data()]<class Lanes>(Lanes, Index x, Index end) {
          using Pack = typename Lanes::Pack;
          const Pack zero{};
          const Pack endless = zero + infinity<Scalar>();
          Extremes<Scalar, Lanes> computed;
          Extremes<Scalar, Lanes> proved;
          Extremes<Scalar, Lanes> largest;
          Pack size = zero + Scalar(1);
          for (Pack own, growth; x < end; x += Lanes::count) {
            Lanes::load(own, potentials + x);
            Lanes::load(growth, growths + x);
            if (sizes != nullptr) {
              Lanes::load(size, sizes + x);
            }
            const Pack summands =
                (own < zero ? Pack(-own) : own) + (growth < zero ? Pack(-growth) : growth);
            growth += own;
            Lanes::store(growths + x, growth);
            // An overflow or a NaN leaves both ends open, and minus infinity the lower one.
            const Pack low = growth < endless ? growth : Pack(-endless);
            const Pack high = growth < endless ? growth : endless;
            const Pack allowance =
                low > -endless ? Pack(error * size + 4 * epsilon<Scalar>() * summands) : zero;
            computed.add(low, high);
            proved.add(low - allowance, high + allowance);
            largest.add(zero, low > -endless ? Pack(size + summands) : zero);
          }
          computed.add_to(computed_);
          proved.add_to(proved_);
          largest.add_to(terms_);
        });
  }

  /// Works on g - 1, so that the rounding shrinks as g flattens.
  void measure_flat(const PerronMatrix<Scalar>& matrix, const Vector<Scalar>& potential,
                    const Vector<Scalar>& log_vector) {
    const Index n = matrix.size();
    vector_.resize(n);
    exponentials(vector_.data(), log_vector.data(), n, Origin::one);
    if (range_ > 0) {
      matrix.rates.apply(vector_, flow_);
    } else {
      flow_.setZero(n);
    }
    Vector<Scalar> terms(n);
    for (Index x = 0; x < n; ++x) {
      const Scalar own = matrix.exit[x] * vector_[x];
      const Scalar flow = flow_[x];
      const Scalar leak = matrix.leak_at(x);
      const Scalar inverse = 1 / (vector_[x] += 1);
      const Scalar change = (flow - own) * inverse - leak;
      const Scalar size = leak - (flow + own) * inverse;
      flow_[x] = flow + matrix.exit[x];
      growth_[x] = change;
      terms[x] = matrix.discrete() ? Scalar(size / (1 + std::min<Scalar>(change, 0))) : size;
    }
    if (matrix.discrete()) {
      logarithms(growth_.data(), growth_.data(), n, Origin::one);
    }
    record(potential, plain_error(matrix), terms);
  }

  /// False if a product comes near to underflow.
  [[nodiscard]] bool measure_plain(const PerronMatrix<Scalar>& matrix,
                                   const Vector<Scalar>& potential,
                                   const Vector<Scalar>& log_vector) {
    const Index n = matrix.size();
    vector_.resize(n);
    exponentials(vector_.data(), log_vector.data(), n, Origin::zero);
    matrix.rates.apply(vector_, flow_);
    if (!(extremes(flow_).least > tiniest<Scalar>() / epsilon<Scalar>())) {
      return false;
    }
    growth_ = flow_.cwiseQuotient(vector_);
    if (matrix.discrete()) {
      growth_ += matrix.stay;
      logarithms(growth_.data(), growth_.data(), n, Origin::zero);
    }
    record(potential, plain_error(matrix), take_off_exits(matrix));
    return true;
  }

  void measure_wide(const PerronMatrix<Scalar>& matrix, const Vector<Scalar>& potential,
                    const Scalar& conversion_error) {
    wide_flow_ = wide_product(matrix.rates, wide_vector_);
    for (Index x = 0; x < matrix.size(); ++x) {
      const Wide<Scalar> ratio = wide_flow_[x] / wide_vector_[x];
      growth_[x] = matrix.discrete() ? log(ratio + matrix.stay[x]) : ratio.narrow();
    }
    // Bands of magnitudes may double the number of additions.
    record(potential, 2 * matrix.product_error() + conversion_error, take_off_exits(matrix));
  }

  /// The product's error allows each exponential one epsilon, and it may be off by two.
  [[nodiscard]] static Scalar plain_error(const PerronMatrix<Scalar>& matrix) {
    return matrix.product_error() + 3 * epsilon<Scalar>();
  }

  /// In continuous time, goes from rates * g / g to the growth and gives the size of the terms.
  [[nodiscard]] Vector<Scalar> take_off_exits(const PerronMatrix<Scalar>& matrix) {
    Vector<Scalar> terms(matrix.discrete() ? 0 : matrix.size());
    for (Index x = 0; x < terms.size(); ++x) {
      const Scalar out = matrix.exit[x] + matrix.leak_at(x);
      terms[x] = growth_[x] + out;
      growth_[x] -= out;
    }
    return terms;
  }

  Scalar range_{0};
  Vector<Scalar> vector_;
  Vector<Scalar> flow_;
  WideVector<Scalar> wide_vector_;
  WideVector<Scalar> wide_flow_;
  Vector<Scalar> growth_;
  Extremes<Scalar> computed_;
  Extremes<Scalar> proved_;
  Extremes<Scalar> terms_{Scalar(0), Scalar(0)};
};

}  // namespace ergodic::detail
