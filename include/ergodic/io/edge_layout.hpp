#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include <ergodic/io/names.hpp>
#include <ergodic/io/preview.hpp>

// Tells a list of edges from the rows of a matrix, and finds its columns.

namespace ergodic::detail {

/// Whether a heading, such as "From State" or "source_id", starts with one of the words.
[[nodiscard]] inline bool is_headed(std::string_view heading,
                                    std::initializer_list<std::string_view> words) {
  heading = trimmed(heading);
  return is_one_of(heading.substr(0, heading.find_first_of(" _.")), words);
}

/// The columns of an edge list.
struct EdgeColumns {
  std::size_t from = 0;
  std::size_t to = 1;
  std::size_t weight = 2;
};

/// The columns that a row of headings names, in any order.
[[nodiscard]] inline std::optional<EdgeColumns> edge_headings(const Record& row) {
  std::optional<std::size_t> from;
  std::optional<std::size_t> to;
  std::optional<std::size_t> weight;
  for (std::size_t k = 0; k < row.cells.size(); ++k) {
    if (row.cells[k].empty() || is_digit(row.cells[k].front())) {
      continue;
    }
    if (is_headed(row.cells[k], {"from", "source", "src", "origin", "row", "i"})) {
      from = k;
    } else if (is_headed(row.cells[k],
                         {"to", "target", "dst", "destination", "col", "column", "j"})) {
      if (to) {
        return std::nullopt;  // "from, to A, to B" heads a table.
      }
      to = k;
    } else if (!weight && is_headed(row.cells[k], {"weight", "count", "rate", "probability", "prob",
                                                   "p", "value"})) {
      weight = k;
    }
  }
  if (!from || !to || (!weight && row.cells.size() > 3)) {
    return std::nullopt;
  }
  return EdgeColumns{*from, *to, weight.value_or(3 - *from - *to)};
}

/// The rows from the headings of an edge list on, or else those under the title.
[[nodiscard]] inline std::vector<Record> from_headings(std::vector<Record> rows) {
  std::size_t top = title_length(rows);
  if (top < rows.size() && !edge_headings(rows[top])) {
    if (top + 1 < rows.size() && edge_headings(rows[top + 1])) {
      ++top;
    } else if (top > 0 && rows[top - 1].cells.size() > rows[top].cells.size() &&
               edge_headings(rows[top - 1])) {
      --top;  // Headings over a column that was left empty are no title.
    }
  }
  rows.erase(rows.begin(), rows.begin() + static_cast<std::ptrdiff_t>(top));
  return rows;
}

/// Whether a state is written as an index: digits, or a float as arrays are saved.
[[nodiscard]] inline bool is_index(std::string_view cell) {
  const double value = convert<double>(cell).value_or(-1);
  return value >= 0 && value == std::floor(value);
}

/// Whether a first row is headings of any wording, as its cells differ in kind from those below.
[[nodiscard]] inline bool has_other_headings(const std::vector<Record>& rows) {
  return rows.size() > 1 && rows[1].cells.size() == rows[0].cells.size() &&
         !is_numeric(rows[0].cells.back()) && is_numeric(rows[1].cells.back());
}

/// Whether a few rows of edges make sense as the whole of a graph: every state from
/// the first to the last is used, no pair comes twice, and no weight is 0.
[[nodiscard]] inline bool makes_a_graph(const std::vector<Record>& rows) {
  Names states;
  Names pairs;
  std::int64_t last = 0;
  for (const Record& row : rows) {
    if (row.cells.size() == 3 ? convert<double>(row.cells[2]) == 0.0 : rows.size() < 3) {
      return false;
    }
    for (std::size_t k = 0; k < 2; ++k) {
      states.add(row.cells[k]);
      last = std::max(last, parse_whole(row.cells[k]).value_or(0));
    }
    pairs.add(row.cells[0] + ' ' + row.cells[1]);
  }
  return pairs.size() == std::ssize(rows) && last == states.size() - (states.find("0") ? 1 : 0);
}

/// Whether the first rows of a file are edges rather than the rows of a matrix.
[[nodiscard]] inline bool looks_like_edges(const Lines& lines, std::vector<Record> rows) {
  rows = from_headings(std::move(rows));
  const std::size_t width = rows.empty() ? 0 : rows.front().cells.size();
  // A table may have states called "from" and "to"; its corner is then empty.
  if (width >= 2 && rows.size() > 1 && edge_headings(rows[0]) && !rows[0].cells[0].empty()) {
    return true;
  }
  if (width != 2 && width != 3) {
    return false;
  }
  const bool headed = has_other_headings(rows);
  rows.erase(rows.begin(), rows.begin() + (headed ? 1 : 0));
  std::erase_if(rows, [&](const Record& row) { return row.cells.size() != width; });
  const auto all = [&](const auto& holds) {
    return !rows.empty() && std::all_of(rows.begin(), rows.end(), holds);
  };
  Names sources;
  for (const Record& row : rows) {
    sources.add(row.cells[0]);
  }
  const auto named = std::count_if(rows.begin(), rows.end(),
                                   [](const Record& row) { return !is_numeric(row.cells[1]); });
  if (2 * named > std::ssize(rows) && !sources.find("") &&
      std::any_of(rows.begin(), rows.end(), [&](const Record& row) {
        return !is_numeric(row.cells[1]) && sources.find(row.cells[1]);
      })) {
    return width == 2 || all([](const Record& row) { return is_numeric(row.cells[2]); });
  }
  const bool few = rows.size() <= width + 1;
  if (!all([&](const Record& row) {
        return few ? parse_whole(row.cells[0]) && parse_whole(row.cells[1])
                   : is_index(row.cells[0]) && is_index(row.cells[1]);
      }) ||
      (width == 3 && !is_numeric(rows.front().cells[2]))) {
    return false;
  }
  const bool may_be_table =
      rows.size() <= width || (few && !headed && counts_up(rows.front().cells));
  if (!may_be_table) {
    return true;
  }
  if (!headed && makes_a_graph(rows)) {
    lines.fail_at(rows.front().line,
                  "these lines read both as the rows of a matrix and as a list of edges; set "
                  "{.format = Format::table} or {.format = Format::edges}");
  }
  return false;
}

}  // namespace ergodic::detail
