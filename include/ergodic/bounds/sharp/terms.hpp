#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <memory>
#include <vector>

#include <ergodic/bounds/sharp/contraction.hpp>
#include <ergodic/linalg/packs.hpp>

namespace ergodic::detail {

/// How many frequencies are stepped together: one cache line for each state.
template <Real Scalar>
inline constexpr Index block_frequencies = std::same_as<Scalar, float> ? 8 : 4;

/// The powers of W times an orbit's change, or Chebyshev's polynomials of W, and two weighted sums
/// of them. W is B, or I + (Q + diag w) / pace. Each term takes one pass over the states.
template <Real Scalar>
class Terms {
 public:
  static constexpr Index count = block_frequencies<Scalar>;

  explicit Terms(const Contraction<Scalar>& contraction) : contraction_(contraction) {
    const Index rows = contraction.states() + (sparse_ != nullptr ? 1 : 0);
    operand_.resize(rows, 2 * count);
    next_.resize(rows, 2 * count);
  }

  /// Begins a series. The orbit is borrowed until it is finished.
  void start(Orbit<Scalar>& orbit, const Scalar& pace, bool chebyshev) {
    orbit_ = &orbit;
    pace_ = pace;
    chebyshev_ = chebyshev;
    order_ = 0;
    change_.setZero(contraction_.states(), 2 * count);
    integral_.setZero(contraction_.states(), 2 * count);
    earlier_.setZero(chebyshev ? contraction_.states() : 0, 2 * count);
    latest_.setZero(earlier_.rows(), 2 * count);
    squares_.assign(static_cast<std::size_t>(1 + contraction_.states() / 8192), {});
  }

  /// Finds the next term, and adds `end` times it to the change and `visits` times it to the
  /// integral.
  void add(const Scalar& end, const Scalar& visits) {
    const Operator<Scalar>& rates = contraction_.chain.rates();
    if (order_ > 0 && sparse_ == nullptr) {
      rates.apply(operand_, next_);
    }
    const auto ranges = std::ssize(squares_);
    for_each_block(ranges, ranges > 2, [&](std::ptrdiff_t k) {
      pass(rates.size() * k / ranges, rates.size() * (k + 1) / ranges, end, visits,
           squares_[k].data());
    });
    operand_.swap(next_);
    earlier_.swap(latest_);
    ++order_;
  }

  /// The largest norm of Chebyshev's terms so far, at frequency k.
  [[nodiscard]] Scalar largest(Index k) const {
    using std::sqrt;
    Scalar square = tiniest<Scalar>();
    for (const auto& range : squares_) {
      square = std::max(square, range[k]);
    }
    return sqrt(square);
  }

  /// Moves the orbit to the two sums.
  void finish() {
    orbit_->change.swap(change_);
    add_multiple(orbit_->value.data(), Scalar(1 / pace_), integral_.data(), integral_.size());
  }

 private:
  /// A sparse product reads rows at random, so each is put on one cache line.
  [[nodiscard]] Scalar* rows_of(RowMatrix<Scalar>& block) const {
    void* first = block.data();
    std::size_t room = 128;
    return Vectorisable<Scalar> && sparse_ != nullptr
               ? static_cast<Scalar*>(std::align(64, 64, first, room))
               : block.data();
  }

  /// The operand is the last term, times exp(w) in discrete time. A sparse product is made on the
  /// way; any other is waiting in `next_`.
  void pass(Index begin, Index stop, const Scalar& end, const Scalar& visits, Scalar* squares) {
    const bool first = order_ == 0;
    const bool chebyshev = chebyshev_;
    const bool discrete = contraction_.discrete();
    const Scalar pace = pace_;
    const Scalar scale = (chebyshev && order_ > 1 ? 2 : 1) / pace;
    const Contraction<Scalar>* contraction = &contraction_;
    const int* starts = sparse_ != nullptr ? sparse_->outerIndexPtr() : nullptr;
    const int* columns = sparse_ != nullptr ? sparse_->innerIndexPtr() : nullptr;
    const Scalar* rates = sparse_ != nullptr ? sparse_->valuePtr() : nullptr;
    const Scalar* weight = contraction_.weight.data();
    const bool confined = contraction_.confined;
    const Scalar* stay = contraction_.chain.stay().data();
    const Scalar* factors = orbit_->factors.data();
    const Scalar* operand = first ? orbit_->change.data() : rows_of(operand_);
    const std::array<Scalar*, 4> outputs{rows_of(next_), change_.data(), integral_.data(),
                                         earlier_.data()};
    with_packs<Scalar>([=]<class Lanes>(Lanes) {
      using Pack = typename Lanes::Pack;
      struct Pair {
        Pack re{};
        Pack im{};

        void load(const Scalar* from) {
          Lanes::load(re, from);
          Lanes::load(im, from + count);
        }
        void store(Scalar* to) const {
          Lanes::store(to, re);
          Lanes::store(to + count, im);
        }
        void add(const Scalar& multiple, const Scalar* from) {
          Pair other;
          other.load(from);
          re += multiple * other.re;
          im += multiple * other.im;
        }
        void add_to(Scalar* to, const Scalar& multiple) const {
          Pair sum;
          sum.load(to);
          sum.re += multiple * re;
          sum.im += multiple * im;
          sum.store(to);
        }
        void turn(const Pair& by) {
          const Pack real = re * by.re - im * by.im;
          im = im * by.re + re * by.im;
          re = real;
        }
      };
      const auto [next, change, integral, earlier] = outputs;
      for (Index lane = 0; lane < count; lane += Lanes::count) {
        Pack largest;
        Lanes::load(largest, squares + lane);
        for (Index x = begin, at = 2 * count * begin + lane; x < stop; ++x, at += 2 * count) {
          Pair factor;
          Pair term;
          factor.load(factors + at);
          term.load(operand + at);
          if (!first) {
            if (discrete) {
              term = {stay[x] * term.re, stay[x] * term.im};
            } else {
              factor.re += pace;
              term.turn(factor);
            }
            if (starts != nullptr) {
              const int stop_entry = starts[x + 1];
              for (int k = starts[x]; k < stop_entry; ++k) {
                term.add(rates[k], operand + 2 * count * columns[k] + lane);
              }
            } else {
              term.add(1, next + at);
            }
            const Scalar kept = !confined || contraction->counts(x) ? scale : Scalar(0);
            term = {kept * term.re, kept * term.im};
          }
          if (chebyshev) {
            term.add(-1, earlier + at);
            term.store(earlier + at);
            const Pack re = weight[x] * term.re;
            const Pack im = weight[x] * term.im;
            const Pack square = re * re + im * im;
            largest = square > largest ? square : largest;
          }
          if (end != 0) {
            term.add_to(change + at, end);
          }
          term.add_to(integral + at, visits);
          if (discrete) {
            term.turn(factor);
          }
          term.store(next + at);
        }
        Lanes::store(squares + lane, largest);
      }
    });
  }

  const Contraction<Scalar>& contraction_;
  const SparseRows<Scalar>* sparse_ = contraction_.chain.rates().sparse();
  Orbit<Scalar>* orbit_ = nullptr;
  Scalar pace_{1};
  bool chebyshev_ = false;
  Index order_ = 0;
  RowMatrix<Scalar> change_;
  RowMatrix<Scalar> integral_;
  RowMatrix<Scalar> earlier_;  ///< Chebyshev's last term but one.
  RowMatrix<Scalar> latest_;
  RowMatrix<Scalar> operand_;
  RowMatrix<Scalar> next_;
  /// For each range of states, which may have its own thread.
  std::vector<std::array<Scalar, count>> squares_;
};

}  // namespace ergodic::detail
