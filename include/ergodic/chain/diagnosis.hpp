#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

#include <ergodic/chain/check_rows.hpp>

namespace ergodic::detail {

/// Says what a refused matrix seems to be, from its entries, and what to do about it.
class Diagnosis {
 public:
  Diagnosis(Time time, Index states) : time_(time), rows_(states), columns_(states) {}

  void add(Index x, Index y, double value) {
    for (Line* line : {&rows_[x], &columns_[y]}) {
      line->sum += value;
      line->size += std::abs(value);
      line->entries += value != 0 ? 1 : 0;
    }
    negative_ = negative_ || value < -1e-12;
    has_diagonal_ = has_diagonal_ || (x == y && value != 0);
    // The decimals that the entries seem to be printed with.
    for (; scale_ < 1e7 && std::abs(value * scale_ - std::round(value * scale_)) > 1e-7 * scale_;) {
      scale_ *= 10;
    }
  }

  [[nodiscard]] [[gnu::cold]] std::string hint() const {
    if (time_ == Time::continuous) {
      if (!negative_ && all_sum_to(rows_, 1, 1e-3)) {
        return ". The rows sum to 1: for a transition matrix, use Chain";
      }
      if (!has_diagonal_ && !negative_) {
        return ". The diagonal is empty: for rates alone, pass generator_from_rates(rates)";
      }
      return all_sum_to(columns_, 0, row_sum_tolerance)
                 ? ". The columns sum to 0: if entry (x, y) is the rate from y to x, pass the "
                   "transpose"
                 : ". To rebuild the diagonal, pass generator_from_rates(matrix)";
    }
    if (negative_) {
      return all_sum_to(rows_, 0, 1e-3)
                 ? ". The rows sum to 0: for a generator, use ContinuousChain"
                 : "";
    }
    for (std::size_t x = 0; x < rows_.size(); ++x) {
      if (rows_[x].size == 0 && !all_sum_to(columns_, 1, row_sum_tolerance)) {
        return message(". Row ", x, " is all zeros: choose what happens there, with ",
                       "normalize_rows(matrix, {.zero_rows = ZeroRows::absorbing}) or ::uniform");
      }
    }
    return hint_for_weights();
  }

 private:
  struct Line {
    double sum = 0;
    double size = 0;
    double entries = 0;
  };

  static bool all_sum_to(const std::vector<Line>& lines, double target, double tolerance,
                         double tolerance_an_entry = 0) {
    return std::all_of(lines.begin(), lines.end(), [&](const Line& line) {
      return std::abs(line.sum - target) <=
             tolerance * line.size + tolerance_an_entry * line.entries;
    });
  }

  [[nodiscard]] std::string hint_for_weights() const {
    const double half_digit = scale_ > 1 ? 0.5 / scale_ : 0;
    const bool rounded_rows = all_sum_to(rows_, 1, row_sum_tolerance, half_digit);
    if (all_sum_to(columns_, 1, row_sum_tolerance, rounded_rows ? 0 : half_digit)) {
      return ". The columns sum to 1: if entry (x, y) is the move from y to x, pass the transpose";
    }
    const char* cause = "If the entries are weights";
    if (all_sum_to(rows_, 100, 1e-2)) {
      cause = "The rows sum to 100: for percentages";
    } else if (scale_ == 1) {
      cause = "The entries are whole numbers: for counts";
    } else if (rounded_rows) {
      cause = "The sums are within the rounding of the printed digits: to rescale them";
    }
    // Rates are written with no diagonal, and normalising them would give the jump chain.
    return message(". ", cause, ", pass normalize_rows(matrix)",
                   has_diagonal_ || rounded_rows
                       ? ""
                       : "; for rates, use ContinuousChain(generator_from_rates(matrix))");
  }

  Time time_;
  std::vector<Line> rows_;
  std::vector<Line> columns_;
  bool negative_ = false;
  bool has_diagonal_ = false;
  double scale_ = 1;
};

}  // namespace ergodic::detail
