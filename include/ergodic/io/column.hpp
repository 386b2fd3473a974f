#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <ergodic/io/names.hpp>
#include <ergodic/io/preview.hpp>

namespace ergodic::detail {

/// A separator that never occurs, for files of one column.
inline constexpr char whole_line = '\n';

/// Where one column of a long table is.
struct ColumnPlace {
  std::size_t index = 0;
  std::size_t width = 1;        ///< The cells in a full row.
  std::int64_t first_line = 0;  ///< Titles and headings stand above this line.
};

[[nodiscard]] inline bool has_number(const Record& row) {
  return std::any_of(row.cells.begin(), row.cells.end(), is_numeric);
}

/// Whether the first row is headings, as text stands above a column of numbers.
[[nodiscard]] inline bool text_above_numbers(const std::vector<Record>& rows, std::size_t column) {
  const auto numeric = [&](const Record& row) {
    return column >= row.cells.size() || is_numeric(row.cells[column]);
  };
  return rows.size() > 1 && !numeric(rows.front()) &&
         std::all_of(rows.begin() + 1, rows.end(), numeric);
}

/// Finds a column by its heading, or else by its number from 1, among the first rows of a file.
[[nodiscard]] inline ColumnPlace find_column(const Lines& lines, const std::vector<Record>& rows,
                                             const std::string& column, std::optional<bool> header,
                                             char separator) {
  const std::vector<Record> body = without_title(rows);
  const std::size_t width = body.front().cells.size();
  const std::optional<std::int64_t> number = parse_whole(column);
  const std::string wanted = lowercase(column);
  const auto matches = [&](const std::string& cell) { return lowercase(trimmed(cell)) == wanted; };
  // The headings are the first full row, or any row above the first number.
  const auto first_number = std::find_if(rows.begin(), rows.end(), has_number);
  const std::int64_t last_heading =
      std::max(body.front().line, first_number == rows.end() ? 0 : first_number->line - 1);
  for (std::size_t k = 0; k < rows.size() && !number && rows[k].line <= last_heading; ++k) {
    const std::vector<std::string>& cells = rows[k].cells;
    const auto heading = std::find_if(cells.begin(), cells.end(), matches);
    if (heading == cells.end() || cells.size() + 1 < width) {
      continue;
    }
    if (std::count_if(cells.begin(), cells.end(), matches) > 1) {
      lines.fail_at(rows[k].line, "several columns are headed ", excerpt(column),
                    "; give the number of one, as with {.column = \"", heading - cells.begin() + 1,
                    "\"}");
    }
    // R and pandas print no heading over the row names.
    const std::size_t shift = is_blank(separator) && cells.size() + 1 == width ? 1 : 0;
    return {heading - cells.begin() + shift,
            std::max(cells.size() + shift, rows[k].ends_empty ? width : 0), rows[k].line + 1};
  }
  if (!number || *number < 1 || static_cast<std::size_t>(*number) > width) {
    lines.fail_at(body.front().line, "there is no column ", excerpt(column),
                  "; give a number from 1 to ", width, " or one of the headings ",
                  some_of(body.front().cells));
  }
  bool headed = false;
  for (std::size_t k = 0; k < width; ++k) {
    headed = headed || text_above_numbers(body, k);
  }
  return {static_cast<std::size_t>(*number - 1), width,
          body.front().line + (header.value_or(headed) ? 1 : 0)};
}

[[noreturn]] inline void ask_for_column(const Lines& lines, const Record& first,
                                        const char* other_way) {
  lines.fail_at(first.line, "there are ", first.cells.size(), " columns (", some_of(first.cells),
                "); choose one by its heading or its number from 1, as with {.column = \"",
                first.cells.size(), "\"}", other_way);
}

/// The row's cell in the column, which is empty if the row stops short of it.
[[nodiscard]] inline std::string_view cell_in(const Lines& lines, const Cells& cells,
                                              const ColumnPlace& place) {
  if (cells.size() > place.width) {
    lines.fail("this row has ", cells.size(), " cells where others have ", place.width,
               "; mend it, or stop before it with {.last_line = ", lines.number() - 1, "}");
  }
  return place.index < cells.size() ? trimmed(cells[place.index]) : std::string_view();
}

}  // namespace ergodic::detail
