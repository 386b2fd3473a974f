#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <limits>
#include <numeric>
#include <string_view>
#include <utility>
#include <vector>

#include <Eigen/SparseCore>

#include <ergodic/io/lines.hpp>
#include <ergodic/io/matrix_file.hpp>
#include <ergodic/io/number.hpp>

namespace ergodic::detail {

/// Gathers the entries of any format and enforces the size limits. Memory follows the entries
/// that are really there, never a header's claim.
class MatrixBuilder {
 public:
  MatrixBuilder(const Lines& lines, const ReadOptions& options)
      : lines_(&lines),
        max_states_(std::min(options.max_states, index_limit)),
        max_entries_(std::min(options.max_entries, index_limit)) {}

  /// The result so far, for its labels, time and notes.
  [[nodiscard]] MatrixFile& file() { return file_; }

  template <class... Parts>
  void note(const Parts&... parts) {
    file_.notes.push_back(message(parts...));
  }

  /// A number of rows or columns, or an index, that is within the limit.
  [[nodiscard]] std::int64_t states(std::string_view text) const {
    return limited(text, max_states_, "states", "max_states");
  }

  /// A number of entries that is within the limit.
  [[nodiscard]] std::int64_t entries(std::string_view text) const {
    return limited(text, max_entries_, "entries", "max_entries");
  }

  /// The place, from 0, of an index that counts `size` states from `base`.
  [[nodiscard]] std::int64_t index(std::string_view text, int base, std::int64_t size) const {
    const std::int64_t written = states(text);
    if (written < base || written - base >= size) {
      lines_->fail("the index ", written, " is outside ", base, " to ", size - 1 + base,
                   "; this format counts its ", size, " states from ", base);
    }
    return written - base;
  }

  [[nodiscard]] PrintedNumber number(std::string_view text) const {
    const std::optional<PrintedNumber> number = parse_number(text);
    if (!number) {
      lines_->fail(not_a_number(text));
    }
    return *number;
  }

  void add(std::int64_t row, std::int64_t column, const PrintedNumber& number) {
    if (number.value == 0) {
      return;
    }
    if (std::max(row, column) > max_states_) {
      refuse_size(message(std::max(row, column)), max_states_, "states", "max_states");
    }
    if (++count_ > max_entries_) {
      refuse_size(message(max_entries_ + 1), max_entries_, "entries", "max_entries");
    }
    file_.digits.decimals = std::max(file_.digits.decimals, number.decimals);
    file_.digits.significant = std::max(file_.digits.significant, number.significant_digits);
    entries_.emplace_back(static_cast<int>(row), static_cast<int>(column), number.value);
  }

  /// Adds an entry and, off the diagonal, its mirror image.
  void add_symmetric(std::int64_t row, std::int64_t column, const PrintedNumber& number) {
    add(row, column, number);
    if (row != column) {
      add(column, row, number);
    }
  }

  /// Lowers every index by one, for a list that turns out to count from 1.
  void count_from_one() {
    for (Eigen::Triplet<double>& entry : entries_) {
      entry = {entry.row() - 1, entry.col() - 1, entry.value()};
    }
  }

  [[nodiscard]] MatrixFile finish(std::int64_t rows, std::int64_t columns) {
    if (rows == 0 || columns == 0) {
      lines_->fail("the file holds no matrix: it has no row of numbers");
    }
    if (std::max(rows, columns) > max_states_) {
      refuse_size(message(std::max(rows, columns)), max_states_, "states", "max_states");
    }
    file_.matrix.resize(rows, columns);
    if (!fill_in_order()) {
      file_.matrix.setFromTriplets(entries_.begin(), entries_.end());
    }
    if (const std::int64_t repeats = count_ - file_.matrix.nonZeros(); repeats > 0) {
      note("entries that repeat a row and column are added up (", repeats, " of them)");
      const double* const values = file_.matrix.valuePtr();
      if (!std::all_of(values, values + file_.matrix.nonZeros(), is_finite<double>)) {
        lines_->fail("repeated entries add up to more than a double holds; scale them down");
      }
    }
    return std::move(file_);
  }

 private:
  static constexpr std::int64_t index_limit = std::numeric_limits<int>::max() - 1;

  /// Deals the entries out to their columns, which takes half the time and memory of Eigen's way.
  /// False unless the rows then rise in each column, as they do in a file written line by line.
  bool fill_in_order() {
    Eigen::SparseMatrix<double>& matrix = file_.matrix;
    int* const starts = matrix.outerIndexPtr();
    for (const Eigen::Triplet<double>& entry : entries_) {
      ++starts[entry.col() + 1];
    }
    std::partial_sum(starts, starts + matrix.cols() + 1, starts);
    matrix.resizeNonZeros(count_);
    int* const rows = matrix.innerIndexPtr();
    std::vector<int> ends(starts, starts + matrix.cols());
    for (const Eigen::Triplet<double>& entry : entries_) {
      const int place = ends[entry.col()]++;
      rows[place] = entry.row();
      matrix.valuePtr()[place] = entry.value();
    }
    for (Eigen::Index column = 0; column < matrix.cols(); ++column) {
      int* const end = rows + ends[column];
      if (std::adjacent_find(rows + starts[column], end, std::greater_equal<>()) != end) {
        matrix = Eigen::SparseMatrix<double>(matrix.rows(), matrix.cols());
        return false;
      }
    }
    return true;
  }

  [[nodiscard]] std::int64_t limited(std::string_view text, std::int64_t limit, const char* what,
                                     const char* option) const {
    const std::optional<std::int64_t> whole = parse_whole(text);
    if (whole && *whole <= limit) {
      return *whole;
    }
    // Arrays saved from floating point have indices such as 3.000e+00.
    const double value = convert<double>(text).value_or(-1);
    if (!(value >= 0) || value != std::floor(value)) {
      lines_->fail(excerpt(text),
                   " stands where an index or a count belongs; it must be a whole "
                   "number, 0 or more");
    }
    if (value > static_cast<double>(limit)) {
      refuse_size(excerpt(text), limit, what, option);
    }
    return static_cast<std::int64_t>(value);
  }

  [[noreturn]] void refuse_size(const std::string& size, std::int64_t limit, const char* what,
                                const char* option) const {
    lines_->fail(size, " is more than the limit of ", limit, ' ', what, "; {.", option,
                 " = N} raises it, up to ", index_limit);
  }

  const Lines* lines_;
  std::int64_t max_states_;
  std::int64_t max_entries_;
  std::deque<Eigen::Triplet<double>> entries_;  ///< It grows with no copying.
  std::int64_t count_ = 0;
  MatrixFile file_;
};

/// Refuses fewer rows than columns, unless the options allow it.
inline void check_missing_rows(const Lines& lines, MatrixBuilder& builder, std::int64_t line,
                               std::size_t height, std::size_t width, const ReadOptions& options) {
  if (height < width && !options.add_missing_rows) {
    lines.fail_at(line, "there are ", height, " rows of ", width,
                  " numbers, which is not square; if the rows of absorbing states were left out, "
                  "set {.add_missing_rows = true}",
                  height + 1 == width
                      ? "; if the first column names the states, set {.row_labels = true}"
                      : "");
  }
  if (height < width) {
    builder.note("rows of zeros stand for the states that have no row (", width - height,
                 " of them)");
  }
}

/// Refuses a file that was cut short or added to since its header was written.
inline void check_entry_count(const Lines& lines, std::int64_t header_line, std::int64_t promised,
                              std::int64_t found) {
  if (found != promised) {
    lines.fail_at(header_line, "this line promises ", promised, " entries but ", found,
                  " follow; get the whole file, or correct the count");
  }
}

}  // namespace ergodic::detail
