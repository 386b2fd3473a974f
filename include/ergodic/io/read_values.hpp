#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <istream>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <Eigen/Core>

#include <ergodic/io/column.hpp>
#include <ergodic/io/number_reader.hpp>
#include <ergodic/io/read_matrix.hpp>

namespace ergodic {

/// Settles what a file of values leaves open. A refusal names the option that it needs.
struct ValuesOptions {
  std::string column{};                           ///< A heading, or a number counted from 1.
  std::int64_t first_line = 1;                    ///< Lines before this one are skipped.
  std::int64_t last_line = detail::no_last_line;  ///< Lines after this one are skipped.
  std::optional<char> separator{};     ///< What stands between cells; ' ' is any run of blanks.
  std::optional<char> decimal_mark{};  ///< '.' or ','. The other may then split thousands.
  std::optional<bool> header{};        ///< Whether the first row is headings.
};

/// What `read_values` found.
struct ValuesFile {
  Eigen::VectorXd values;            ///< In the order of the file.
  std::vector<std::string> labels;   ///< The name beside each value, or empty if there are none.
  std::vector<std::string> notes{};  ///< Each thing the reader left out, in words.
};

namespace detail {

struct WrittenValue {
  std::int64_t line;
  std::string text;
};

[[nodiscard]] inline Eigen::VectorXd parse_values(const Lines& lines,
                                                  const std::vector<WrittenValue>& written,
                                                  char separator, const ValuesOptions& options) {
  if (written.empty()) {
    lines.fail("the file holds no values");
  }
  NumberReader numbers(lines, options.decimal_mark, separator);
  Eigen::VectorXd values(std::ssize(written));
  for (Eigen::Index i = 0; i < values.size(); ++i) {
    const std::optional<PrintedNumber> number =
        numbers.read(trimmed(written[i].text), written[i].line);
    if (!number) {
      lines.fail_at(written[i].line, not_a_number(written[i].text),
                    ", or leave the line out with {.first_line = N, .last_line = N}");
    }
    values[i] = number->value;
  }
  numbers.finish();
  return values;
}

[[nodiscard]] inline ValuesFile read_market_values(Lines& lines) {
  MatrixFile file = read_matrix_market(lines, {});
  if (file.matrix.rows() != 1 && file.matrix.cols() != 1) {
    lines.fail("the matrix is ", file.matrix.rows(), " by ", file.matrix.cols(),
               "; values need one row or one column");
  }
  Eigen::VectorXd values = Eigen::VectorXd::Zero(file.matrix.size());
  for (Eigen::Index column = 0; column < file.matrix.cols(); ++column) {
    for (Eigen::SparseMatrix<double>::InnerIterator it(file.matrix, column); it; ++it) {
      values[it.row() + column] = it.value();
    }
  }
  return {std::move(values), file.matrix.cols() == 1 ? file.labels : std::vector<std::string>()};
}

/// Values side by side in the last of `rows`, perhaps in brackets, under their names or alone.
[[nodiscard]] inline ValuesFile read_row_of_values(const Lines& lines, std::vector<Record> rows,
                                                   char separator, const ValuesOptions& options) {
  std::vector<std::string>& cells = rows.back().cells;
  if (cells.front().find_first_of(opening_brackets) == 0 &&
      cells.back().find_last_of(closing_brackets) == cells.back().size() - 1) {
    cells.front().erase(0, 1);
    cells.back().pop_back();
    std::erase(cells, "");
  }
  std::vector<WrittenValue> written;
  written.reserve(cells.size());
  for (const std::string& cell : cells) {
    written.push_back({rows.back().line, cell});
  }
  return {parse_values(lines, written, separator, options),
          rows.size() == 2 ? rows.front().cells : std::vector<std::string>()};
}

/// A last value that is called a total, and is the sum of the others, belongs to no state.
inline void drop_total(ValuesFile& file) {
  const Eigen::Index last = file.values.size() - 1;
  if (last < 2 || file.labels.empty() || !names_a_total(file.labels.back())) {
    return;
  }
  const Eigen::VectorXd others = file.values.head(last);
  if (std::abs(others.sum() - file.values[last]) <= 0.02 * others.lpNorm<1>()) {
    file.values = others;
    file.labels.pop_back();
    file.notes.emplace_back("the total in the last row is left out");
  }
}

/// Whether the first row heads this column of values. A first value that went wrong does not.
[[nodiscard]] inline bool is_headed_column(const Lines& lines, const std::vector<Record>& rows,
                                           std::size_t column) {
  const std::vector<std::string>& top = rows.front().cells;
  const std::string_view cell = trimmed(top[column]);
  if (rows.size() < 2) {
    return false;
  }
  if (is_numeric(cell) || is_missing(cell) || is_one_of(cell, {"-", "inf", "-inf", "infinity"})) {
    // pandas heads a series ",0", and a year may head one column among others.
    bool headed = column > 0 && top.front().empty() && !rows[1].cells.front().empty();
    for (std::size_t k = 0; k < top.size(); ++k) {
      headed = headed || (k != column && text_above_numbers(rows, k));
    }
    return headed;
  }
  if (cell.find_first_of("0123456789") <
      std::min<std::size_t>(cell.find_first_not_of("+-.(") + 1, cell.size())) {
    lines.fail_at(rows.front().line, excerpt(cell),
                  " may be a heading or a faulty number; set {.header = true}, or mend it");
  }
  return true;
}

/// With no column chosen: the only one, or that of the values in "name, value" or "value, name".
[[nodiscard]] inline std::size_t only_column(const Lines& lines, const std::vector<Record>& rows,
                                             char separator, const ValuesOptions& options) {
  const std::size_t width = rows.front().cells.size();
  const bool headed = options.header.value_or(text_above_numbers(rows, width - 1));
  const bool may_be_decimals =
      separator == ',' && !options.separator && !headed &&
      std::all_of(rows.begin(), rows.end(), [](const Record& row) {
        return is_numeric(row.cells.front()) && parse_whole(row.cells.back());
      });
  if (width == 2 && may_be_decimals) {
    lines.fail_at(rows.front().line,
                  "the comma may part two columns or mark decimals; set {.separator = ','} or "
                  "{.decimal_mark = ','}");
  }
  if (width > 2) {
    ask_for_column(lines, rows.front(), "");
  }
  const auto ends_in_number = [](const Record& row) { return is_numeric(row.cells.back()); };
  return is_numeric(rows.back().cells.front()) &&
                 std::none_of(rows.begin(), rows.end(), ends_in_number)
             ? 1
             : width;
}

}  // namespace detail

/// Reads a vector, such as a function of the state or a series: one column, one row, lines of
/// "name, value", a chosen column of a table, or Matrix Market. `name` is for messages.
[[nodiscard]] inline ValuesFile read_values(std::istream& input, const std::string& name,
                                            const ValuesOptions& options = {}) {
  detail::Lines lines(input, name, options.first_line, options.last_line);
  if (detail::declared_format(lines) == Format::matrix_market) {
    return detail::read_market_values(lines);
  }
  char separator = options.separator ? *options.separator : detail::find_separator(lines);
  if (!options.separator && options.column.empty() && separator == options.decimal_mark) {
    separator = detail::whole_line;
  }
  const std::vector<detail::Record> rows = detail::preview(lines, separator);
  const std::vector<detail::Record> body = detail::without_title(rows);
  if (body.empty()) {
    lines.fail("the file holds no values");
  }
  const std::vector<std::string>& top = body.front().cells;
  const bool under_names = body.size() == 2 && top.size() > 1 &&
                           top.size() == body.back().cells.size() &&
                           !detail::is_numeric(top.back());
  if (options.column.empty() && (body.size() == 1 || under_names) && body.back().cells.size() > 1 &&
      rows.size() < detail::preview_length) {
    for (detail::Records records(lines, separator); records.next();) {
      if (records.line() > body.back().line) {
        lines.fail("a row of values stands above this line; keep one with {.last_line = N}");
      }
    }
    return detail::read_row_of_values(lines, body, separator, options);
  }
  const std::string column =
      options.column.empty() ? std::to_string(detail::only_column(lines, body, separator, options))
                             : options.column;
  detail::ColumnPlace place = detail::find_column(lines, rows, column, options.header, separator);
  ValuesFile file;
  if (!options.header && detail::parse_whole(column)) {
    const bool headed = detail::is_headed_column(lines, body, place.index);
    place.first_line = body.front().line + (headed ? 1 : 0);
    if (headed) {
      file.notes.push_back(detail::message("line ", body.front().line, ", with ",
                                           detail::excerpt(top[place.index]),
                                           ", is taken as a heading"));
    }
  }
  const bool names_follow = options.column.empty() && place.index + 1 < place.width;
  std::vector<detail::WrittenValue> written;
  for (detail::Records records(lines, separator); records.next();) {
    const bool all_numbers =
        std::all_of(records.cells().begin(), records.cells().end(), detail::is_numeric);
    if (records.line() < body.front().line && all_numbers) {
      lines.fail("this row has ", records.cells().size(), " cells where others have ", place.width,
                 "; mend it, or skip it with {.first_line = ", lines.number() + 1, "}");
    }
    if (records.line() >= place.first_line) {
      written.push_back(
          {records.line(), std::string(detail::cell_in(lines, records.cells(), place))});
      if (place.index > 0 || names_follow) {
        file.labels.emplace_back(
            detail::label_in(names_follow ? records.cells().back() : records.cells().front()));
      }
    }
  }
  file.values = detail::parse_values(lines, written, separator, options);
  detail::drop_total(file);
  return file;
}

/// Reads the vector in a file. `InvalidInput` names the file, the line, the cause and the way out.
[[nodiscard]] inline ValuesFile read_values(const std::filesystem::path& path,
                                            const ValuesOptions& options = {}) {
  std::ifstream input = detail::open_file(path);
  return read_values(input, path.string(), options);
}

}  // namespace ergodic
