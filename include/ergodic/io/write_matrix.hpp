#pragma once

#include <cstddef>
#include <filesystem>
#include <fstream>
#include <ostream>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <Eigen/SparseCore>

#include <ergodic/io/cells.hpp>
#include <ergodic/io/matrix_market.hpp>
#include <ergodic/io/names.hpp>
#include <ergodic/io/table_layout.hpp>

namespace ergodic {

/// How `write_matrix` writes.
struct WriteOptions {
  /// `matrix_market`, or `table` for CSV. By default a path's extension, .mtx or .csv, decides.
  Format format = Format::automatic;
  std::vector<std::string> labels{};  ///< One name a state, all different, or none.
};

/// Text as one cell of a CSV file: in quotes, and behind an apostrophe if a spreadsheet would
/// otherwise run it as a formula. The readers take that apostrophe off again.
[[nodiscard]] inline std::string csv_text(std::string_view text) {
  std::string cell = detail::needs_text_mark(text) ? "\"'" : "\"";
  for (const char c : text) {
    cell.append(c == '"' ? 2 : 1, c);
  }
  return cell + '"';
}

namespace detail {

using WrittenRows = Eigen::SparseMatrix<double, Eigen::RowMajor>;

/// CSV spells out every zero, so it is for matrices that could be held dense.
inline constexpr Eigen::Index most_csv_states = 20'000;

inline void check_writable(const WrittenRows& matrix, Format format,
                           const std::vector<std::string>& labels) {
  if (format != Format::matrix_market && format != Format::table) {
    fail(
        "write_matrix: use a path that ends in .mtx or .csv, or set "
        "{.format = Format::matrix_market} or {.format = Format::table}");
  }
  if (matrix.size() == 0 || (format == Format::table &&
                             (matrix.rows() != matrix.cols() || matrix.rows() > most_csv_states))) {
    fail("write_matrix: the matrix is ", matrix.rows(), " by ", matrix.cols(),
         "; it cannot be empty, and for CSV it must be square with at most ", most_csv_states,
         " states (Matrix Market takes any shape)");
  }
  if (!labels.empty() &&
      (std::ssize(labels) != matrix.rows() || Names(labels).size() != matrix.rows())) {
    fail("write_matrix: there are ", labels.size(), " labels, ", Names(labels).size(),
         " of them different, for ", matrix.rows(), " states; give each state its own, or none");
  }
  if (format == Format::table && labels.size() > 2 && names_a_total(labels.back())) {
    fail("write_matrix: in a table, a last state called ", excerpt(labels.back()),
         " would read as totals; rename it, or write Matrix Market");
  }
  for (const std::string& label : labels) {
    if (trimmed(label).empty() ||
        label.find_first_of(std::string_view("\r\n\0", 3)) != std::string::npos) {
      fail("write_matrix: the label ", excerpt(label),
           " must be one line of text that is not blank");
    }
  }
  for (Eigen::Index row = 0; row < matrix.rows(); ++row) {
    for (WrittenRows::InnerIterator it(matrix, row); it; ++it) {
      if (!is_finite(it.value())) {
        fail("write_matrix: entry (", row, ", ", it.col(), ") is ", it.value(),
             "; it must be finite");
      }
    }
  }
}

inline void write_market(std::ostream& output, const WrittenRows& matrix,
                         const std::vector<std::string>& labels) {
  output << "%%MatrixMarket matrix coordinate real general\n";
  for (const std::string& label : labels) {
    output << label_comment << label << '\n';
  }
  output << message(matrix.rows(), ' ', matrix.cols(), ' ', matrix.nonZeros(), '\n');
  for (Eigen::Index row = 0; row < matrix.rows(); ++row) {
    for (WrittenRows::InnerIterator it(matrix, row); it; ++it) {
      output << std::to_string(row + 1) << ' ' << std::to_string(it.col() + 1) << ' '
             << exact_text(it.value()) << '\n';
    }
  }
}

/// Every entry gets a point or an exponent, so that no row can pass for a header or for triplets.
inline void write_csv(std::ostream& output, const WrittenRows& matrix,
                      const std::vector<std::string>& labels) {
  for (std::size_t i = 0; i < labels.size(); ++i) {
    output << (i == 0 ? "\"\"," : "") << csv_text(labels[i])
           << (i + 1 < labels.size() ? ',' : '\n');
  }
  for (Eigen::Index row = 0; row < matrix.rows(); ++row) {
    std::string line = labels.empty() ? "" : csv_text(labels[row]) + ',';
    WrittenRows::InnerIterator it(matrix, row);
    for (Eigen::Index column = 0; column < matrix.cols(); ++column) {
      const bool stored = it && it.col() == column;
      const std::string number = stored ? exact_text(it.value()) : "0";
      line.append(number).append(number.find_first_of(".e") == std::string::npos ? ".0," : ",");
      if (stored) {
        ++it;
      }
    }
    line.back() = '\n';
    output << line;
  }
}

template <class Derived>
[[nodiscard]] WrittenRows written_rows(const Eigen::EigenBase<Derived>& matrix) {
  if constexpr (std::is_base_of_v<Eigen::SparseMatrixBase<Derived>, Derived>) {
    return matrix.derived().template cast<double>();
  } else {
    return matrix.derived().template cast<double>().sparseView();
  }
}

inline void write_rows(std::ostream& output, const std::string& name, const WrittenRows& matrix,
                       Format format, const std::vector<std::string>& labels) {
  (format == Format::table ? write_csv : write_market)(output, matrix, labels);
  if (!output.flush()) {
    fail(name, ": cannot write the file; check that its folder exists, is writable and has room");
  }
}

}  // namespace detail

/// Writes any Eigen matrix, as doubles, so that `read_matrix` gives the same bits and labels.
/// The format must be set in the options.
template <class Derived>
void write_matrix(std::ostream& output, const Eigen::EigenBase<Derived>& matrix,
                  const WriteOptions& options) {
  const detail::WrittenRows rows = detail::written_rows(matrix);
  detail::check_writable(rows, options.format, options.labels);
  detail::write_rows(output, "the stream", rows, options.format, options.labels);
}

/// Writes any Eigen matrix to a .mtx or .csv file, which is left alone if the matrix is refused.
template <class Derived>
void write_matrix(const std::filesystem::path& path, const Eigen::EigenBase<Derived>& matrix,
                  const WriteOptions& options = {}) {
  Format format = options.format;
  if (format == Format::automatic &&
      detail::is_one_of(path.extension().string(), {".mtx", ".csv"})) {
    format = detail::is_one_of(path.extension().string(), {".csv"}) ? Format::table
                                                                    : Format::matrix_market;
  }
  const detail::WrittenRows rows = detail::written_rows(matrix);
  detail::check_writable(rows, format, options.labels);
  std::ofstream output(path, std::ios::binary);
  detail::write_rows(output, path.string(), rows, format, options.labels);
}

}  // namespace ergodic
