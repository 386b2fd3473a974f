#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include <ergodic/bounds/sharp/contraction.hpp>

namespace ergodic::detail {

/// product = a b for complex matrices, as one real product.
template <Real Scalar>
void multiply_complex(const RowMatrix<Scalar>& a, const RowMatrix<Scalar>& b,
                      RowMatrix<Scalar>& product) {
  RowMatrix<Scalar> spread(2 * b.rows(), b.cols());
  for (Index x = 0; x < b.rows(); ++x) {
    for (Index y = 0; y < b.cols() / 2; ++y) {
      const Complex<Scalar> entry = complex_at(b, x, y);
      set_complex(spread, x, y, entry);
      set_complex(spread, b.rows() + x, y, {-entry.im, entry.re});
    }
  }
  multiply(a, spread, product);
}

/// The powers B^(2^level) of one frequency on a small chain, by repeated squaring on demand.
template <Real Scalar>
class Powers final : public Propagator<Scalar> {
 public:
  /// In continuous time `tick` times 2 (exit rate + reach) is at most 1/8.
  Powers(const Contraction<Scalar>& contraction, const RowMatrix<Scalar>& rates,
         const Scalar& theta, const Scalar& tick)
      : contraction_(contraction),
        tick_(tick),
        rounding_(epsilon<Scalar>() * (Scalar(1.5) * Scalar(states()) + 4)) {
    RowMatrix<Scalar> change = generator(rates, theta);
    const Scalar size = norm(change);
    Scalar error = contraction.rounding(theta) *
                   (size + tick * (contraction.pace +
                                   2 * std::min(contraction.reach(theta), Scalar(1 / tick))));
    if (!contraction.discrete()) {
      error = 2 * error + exponentiate(change, size);
    }
    push(std::move(change), true, error);
  }

  [[nodiscard]] Scalar tick() const override { return tick_; }
  [[nodiscard]] Scalar leap(const Scalar& position) const override {
    return std::max(position, Scalar(4));
  }
  [[nodiscard]] double cost(const Scalar& /*ticks*/) const override { return 0; }

  /// The operations in one squaring.
  [[nodiscard]] static double squaring_cost(Index states) {
    const auto size = static_cast<double>(states);
    return 8 * size * size * (size + 10) + 4000;
  }

  void advance(Orbit<Scalar>& orbit, const Scalar& ticks) override {
    std::size_t level = 0;
    Scalar span = 1;
    for (; 2 * span <= ticks; span *= 2) {
      ++level;
    }
    for (Scalar left = ticks; left > 0; span /= 2, --level) {
      if (span <= left) {
        left -= span;
        apply(level, orbit.value, orbit.errors[0].value);
        apply(level, orbit.change, orbit.errors[0].change);
      }
    }
  }

  /// For each x, the sum over y of |B(x, y)| h(y) / h(x) and the modulus of the same sum without
  /// the bars, both `factor` times the stored vector to within `error`.
  struct Rows {
    const Vector<Scalar>& norms;
    const Vector<Scalar>& sums;
    Scalar factor;
    Scalar error;
  };

  /// The rows of a power. They last until the next call.
  [[nodiscard]] Rows rows(std::size_t level) {
    const Level& power = reach(level);
    const Stored& stored = stored_[power.stored];
    return {stored.norms, stored.sums, power.factor.modulus(),
            power.error + rounding_ + 2 * epsilon<Scalar>() * log_height_};
  }

 private:
  struct Stored {
    RowMatrix<Scalar> matrix;
    /// A power near I is held less I, so that its rounding is small beside its distance from I.
    bool less_identity;
    Scalar size;  ///< The norm of `matrix`.
    Vector<Scalar> norms;
    Vector<Scalar> sums;
  };

  /// The power is `factor` times a stored one, to within `error`.
  struct Level {
    std::size_t stored;
    Complex<Scalar> factor;
    Scalar error;
  };

  /// C^2 = ratio C to within `defect`, for the last stored power C.
  struct Settled {
    Complex<Scalar> ratio;
    Scalar defect;
  };

  [[nodiscard]] Index states() const { return contraction_.states(); }

  template <class Entry>
  [[nodiscard]] Scalar row_norm(Index x, const Entry& entry) const {
    using std::sqrt;
    Scalar sum = 0;
    for (Index y = 0; y < states(); ++y) {
      sum += (entry(y) * Scalar(contraction_.height[y] * contraction_.weight[x])).modulus();
    }
    return is_finite(sum) ? Scalar(sum + sqrt(tiniest<Scalar>())) : infinity<Scalar>();
  }

  [[nodiscard]] Scalar norm(const RowMatrix<Scalar>& matrix) const {
    Scalar largest = 0;
    for (Index x = 0; x < states(); ++x) {
      largest = std::max(largest, row_norm(x, [&](Index y) { return complex_at(matrix, x, y); }));
    }
    return largest;
  }

  /// B - I, or tick (Q + diag w).
  [[nodiscard]] RowMatrix<Scalar> generator(const RowMatrix<Scalar>& rates,
                                            const Scalar& theta) const {
    const ChainData<Scalar>& chain = contraction_.chain;
    RowMatrix<Scalar> matrix(states(), 2 * states());
    for (Index y = 0; y < states(); ++y) {
      const Complex<Scalar> w = contraction_.exponent(y, theta);
      const bool discrete = contraction_.discrete();
      const Complex<Scalar> factor = discrete ? w.exponential() : Complex<Scalar>{tick_, 0};
      for (Index x = 0; x < states(); ++x) {
        set_complex(matrix, x, y, factor * rates(x, y));
      }
      const Complex<Scalar> gain = discrete ? w.exponential_minus_one() * chain.stay()[y] : w;
      set_complex(matrix, y, y,
                  complex_at(matrix, y, y) + (gain - Complex<Scalar>{chain.exit()[y], 0}) * tick_);
    }
    return matrix;
  }

  /// Replaces X, of norm `size` <= 1/8, with exp(X) - I by Taylor's series; returns the error.
  Scalar exponentiate(RowMatrix<Scalar>& sum, const Scalar& size) {
    const RowMatrix<Scalar> matrix = sum;
    RowMatrix<Scalar> term = sum;
    RowMatrix<Scalar> next;
    Scalar order = 2;
    for (Scalar share = size / 2; share > epsilon<Scalar>() && size < 1; share *= size / ++order) {
      multiply_complex(term, matrix, next);
      term.setZero();
      add_multiple(term.data(), Scalar(Scalar(1) / order), next.data(), term.size());
      add_multiple(sum.data(), Scalar(1), term.data(), term.size());
      this->charge(squaring_cost(states()));
    }
    return size < 1 ? Scalar(2 * size * (rounding_ + (order + 2) * epsilon<Scalar>()))
                    : infinity<Scalar>();
  }

  void push(RowMatrix<Scalar> matrix, bool less_identity, Scalar error) {
    Stored stored{std::move(matrix), false, 0, Vector<Scalar>(states()), Vector<Scalar>(states())};
    const Complex<Scalar> identity{Scalar(less_identity ? 1 : 0), 0};
    Scalar distance = 0;
    for (Index x = 0; x < states(); ++x) {
      const Scalar others = row_norm(
          x, [&](Index y) { return y == x ? Complex<Scalar>{} : complex_at(stored.matrix, x, y); });
      Complex<Scalar> sum;
      for (Index y = 0; y < states(); ++y) {
        sum = sum + complex_at(stored.matrix, x, y) * contraction_.height[y];
      }
      const Complex<Scalar> diagonal = complex_at(stored.matrix, x, x);
      distance = std::max(distance, Scalar(others + diagonal.modulus()));
      stored.norms[x] = others + (diagonal + identity).modulus();
      stored.sums[x] = (sum * contraction_.weight[x] + identity).modulus();
    }
    stored.less_identity = less_identity && distance < Scalar(0.5);
    stored.size = stored.less_identity ? distance : stored.norms.maxCoeff();
    if (less_identity && !stored.less_identity) {
      for (Index x = 0; x < states(); ++x) {
        stored.matrix(x, x) += 1;
      }
      error += epsilon<Scalar>() * stored.size;
    }
    levels_.push_back({stored_.size(), {1, 0}, error});
    stored_.push_back(std::move(stored));
  }

  void square() {
    const Stored& last = stored_.back();
    const Scalar before = levels_.back().error;
    RowMatrix<Scalar> product;
    multiply_complex(last.matrix, last.matrix, product);
    this->charge(squaring_cost(states()));
    const Scalar gain = last.less_identity ? 1 : std::min(Scalar(1), Scalar(last.size + before));
    Scalar error = before * (2 * gain + before) + rounding_ * last.size * last.size;
    if (last.less_identity) {
      add_multiple(product.data(), Scalar(2), last.matrix.data(), product.size());
      error += 3 * epsilon<Scalar>() * last.size;
    } else {
      settled_ = proportion(last, product, error + before);
    }
    if (!settled_) {
      push(std::move(product), last.less_identity, error);
    }
  }

  /// The ratio of a square to its root, if they are proportional to within rounding.
  [[nodiscard]] std::optional<Settled> proportion(const Stored& root,
                                                  const RowMatrix<Scalar>& square,
                                                  const Scalar& error) const {
    Complex<Scalar> overlap;
    Scalar length = tiniest<Scalar>();
    for (Index y = 0; y < states(); ++y) {
      const Complex<Scalar> entry = complex_at(root.matrix, y, y);
      overlap = overlap + entry.conjugate() * complex_at(square, y, y);
      length += entry.square();
    }
    Complex<Scalar> ratio = overlap * Scalar(1 / length);
    ratio = ratio * Scalar(1 / std::max(Scalar(1), ratio.modulus()));
    Scalar defect = 0;
    for (Index x = 0; x < states() && defect <= error; ++x) {
      defect = std::max(defect, row_norm(x, [&](Index y) {
                          return complex_at(square, x, y) - ratio * complex_at(root.matrix, x, y);
                        }));
    }
    if (!(defect <= error)) {
      return std::nullopt;
    }
    return Settled{ratio, defect + error + 16 * epsilon<Scalar>() * root.size};
  }

  const Level& reach(std::size_t level) {
    while (levels_.size() <= level) {
      if (!settled_) {
        square();
      }
      if (settled_) {
        // C^j = ratio^(j - 1) C to within (j - 1) defect, since C is a contraction.
        const Level last = levels_.back();
        levels_.push_back({last.stored, last.factor * last.factor * settled_->ratio,
                           last.error + settled_->defect});
        settled_->defect *= 2;
      }
    }
    return levels_[level];
  }

  void apply(std::size_t level, RowMatrix<Scalar>& vector, Scalar& error) {
    const Level& power = reach(level);
    const Stored& stored = stored_[power.stored];
    error += (power.error + rounding_ * stored.size + 2 * epsilon<Scalar>()) *
             contraction_.column_norm(vector, 0);
    RowMatrix<Scalar> parts(2, 2 * states());
    for (Index y = 0; y < states(); ++y) {
      const Complex<Scalar> entry = complex_at(vector, y, 0) * power.factor;
      set_complex(parts, 0, y, entry.conjugate());
      set_complex(parts, 1, y, {entry.im, entry.re});
    }
    for (Index x = 0; x < states(); ++x) {
      for (Index part = 0; part < 2; ++part) {
        vector(x, part) = (stored.less_identity ? vector(x, part) : Scalar(0)) +
                          dot(&stored.matrix(x, 0), &parts(part, 0), 2 * states());
      }
    }
    this->charge(16 * static_cast<double>(states() * states()) + 500);
  }

  [[nodiscard]] Scalar log_of_height() const {
    using std::log;
    return log(contraction_.height.maxCoeff());
  }

  const Contraction<Scalar>& contraction_;
  Scalar tick_;
  Scalar rounding_;  ///< The relative error of a complex product of this size.
  Scalar log_height_ = log_of_height();
  std::vector<Stored> stored_;
  std::vector<Level> levels_;
  std::optional<Settled> settled_;
};

}  // namespace ergodic::detail
