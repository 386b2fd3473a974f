#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <ergodic/io/matrix_builder.hpp>
#include <ergodic/io/number_reader.hpp>
#include <ergodic/io/table_layout.hpp>

namespace ergodic::detail {

/// Refuses a table with more rows than columns, or with a label that comes twice.
inline void check_single_block(const Lines& lines, const TableLayout& table) {
  const std::size_t height = table.end - table.begin;
  const std::size_t width = table.columns.size();
  std::size_t repeat = 0;
  for (Names seen; repeat < table.row_labels.size(); ++repeat) {
    if (seen.add(table.row_labels[repeat]) != static_cast<std::int64_t>(repeat)) {
      break;
    }
  }
  const bool repeats = repeat < table.row_labels.size();
  const std::int64_t first = table.rows[table.header.value_or(table.begin)].line;
  if (height <= width && !repeats) {
    return;
  }
  if (!repeats && (width == 1 || height > 32 * width)) {
    lines.fail_at(first, "the table has ", height, " rows and ", width,
                  width == 1 ? " column" : " columns",
                  " of numbers, so it holds a series or a trajectory, not a matrix");
  }
  std::size_t block = repeats ? repeat : 0;
  for (std::size_t row = std::min(width, height - 1); block == 0 && row > 0; --row) {
    block = table.rows[table.begin + row].after_blank ? row : 0;
  }
  block = block == 0 && height % width == 0 ? width : block;
  const std::string cause =
      repeats ? message("the row label ", excerpt(table.row_labels[repeat]), " comes again here")
              : message(height, " rows of ", width, " numbers start here, which is not square");
  lines.fail_at(
      table.rows[table.begin + (repeats ? repeat : 0)].line, cause,
      "; if several blocks are stacked, choose one, as with {.first_line = ", first,
      ", .last_line = ", block == 0 ? "N" : message(table.rows[table.begin + block - 1].line), "}",
      height == width + 1 && !repeats ? "; if the first row names the states, set {.header = true}"
                                      : "");
}

/// For each row, the column with its label, but for case and blanks if that loses nothing.
[[nodiscard]] inline std::vector<std::optional<std::int64_t>> match_labels(
    std::vector<std::string> rows, std::vector<std::string> columns) {
  const auto fold = [](std::vector<std::string> labels) {
    for (std::string& label : labels) {
      label = lowercase(trimmed(label));
    }
    return labels;
  };
  if (Names(fold(rows)).size() == std::ssize(rows) &&
      Names(fold(columns)).size() == std::ssize(columns)) {
    rows = fold(rows);
    columns = fold(columns);
  }
  const Names names(columns);
  std::vector<std::optional<std::int64_t>> places;
  places.reserve(rows.size());
  for (const std::string& label : rows) {
    places.push_back(names.find(label));
  }
  return places;
}

/// The state of each column. Rows keep their order, and states with no row come after them.
[[nodiscard]] inline std::vector<std::int64_t> place_columns(const Lines& lines,
                                                             MatrixBuilder& builder,
                                                             const TableLayout& table) {
  const std::int64_t header_line = table.rows[table.header.value_or(table.begin)].line;
  if (Names(table.column_labels).size() != std::ssize(table.column_labels)) {
    lines.fail_at(header_line, "a column label comes twice; give each state its own name");
  }
  std::vector<std::int64_t> states(table.columns.size());
  std::iota(states.begin(), states.end(), 0);
  if (table.row_labels.empty() || table.column_labels.empty()) {
    return states;
  }
  const std::vector<std::optional<std::int64_t>> places =
      match_labels(table.row_labels, table.column_labels);
  const auto stray = std::find(places.begin(), places.end(), std::nullopt);
  bool in_order = true;
  for (std::size_t row = 0; row < places.size(); ++row) {
    in_order = in_order && places[row].value_or(states[row]) == states[row];
  }
  // R numbers the rows from 1 whatever the columns are called.
  if (stray != places.end() && (in_order || counts_up(table.row_labels))) {
    builder.note("rows and columns have different labels and are matched by position");
    return states;
  }
  if (stray != places.end()) {
    const std::size_t row = stray - places.begin();
    lines.fail_at(table.rows[table.begin + row].line, "the row label ",
                  excerpt(table.row_labels[row]), " is not among the column labels of line ",
                  header_line, "; spell them alike, or match by position with {.header = false}");
  }
  if (!in_order) {
    builder.note("the columns are put in the order of the rows, by their labels");
    std::fill(states.begin(), states.end(), -1);
    std::int64_t next = 0;
    for (const std::optional<std::int64_t>& place : places) {
      states[*place] = next++;
    }
    for (std::int64_t& state : states) {
      state = state < 0 ? next++ : state;
    }
  }
  return states;
}

[[nodiscard]] inline std::vector<std::string> state_labels(
    const TableLayout& table, const std::vector<std::int64_t>& states) {
  const bool rows_only_count = counts_up(table.row_labels) && !table.column_labels.empty() &&
                               !Names(table.column_labels).find(table.row_labels.back());
  std::vector<std::string> labels = rows_only_count ? std::vector<std::string>() : table.row_labels;
  const std::size_t named = labels.size();
  if (named == 0 && table.column_labels.empty()) {
    return labels;
  }
  labels.resize(states.size());
  for (std::size_t column = 0; column < states.size(); ++column) {
    if (static_cast<std::size_t>(states[column]) >= named) {
      labels[states[column]] = table.column_labels.empty() ? message("column ", column + 1)
                                                           : table.column_labels[column];
    }
  }
  return labels;
}

inline void read_entries(const Lines& lines, MatrixBuilder& builder, TableLayout& table,
                         const std::vector<std::int64_t>& states, char separator,
                         const ReadOptions& options) {
  NumberReader numbers(lines, options.decimal_mark, separator);
  for (std::size_t row = table.begin; row < table.end; ++row) {
    const std::int64_t line = table.rows[row].line;
    const Cells& cells = table.cells(row);
    for (std::size_t k = 0; k < table.columns.size(); ++k) {
      if (table.columns[k] >= cells.size() && options.empty_is_zero) {
        break;
      }
      const std::string_view cell = trimmed(TableLayout::at(cells, table.columns[k]));
      if (const std::optional<PrintedNumber> number = numbers.read(cell, line)) {
        builder.add(static_cast<std::int64_t>(row - table.begin), states[k], *number);
      } else if (!cell.empty() || !options.empty_is_zero) {
        lines.fail_at(line, "in cell ", table.columns[k] + 1, ", ",
                      cell.empty()
                          ? "nothing is written; set {.empty_is_zero = true} if that means 0"
                          : not_a_number(cell));
      }
    }
    std::string().swap(table.rows[row].text);  // The entries take its place in memory.
  }
  numbers.finish();
}

/// A table with totals at its right and at its foot is square too, and would pass for a matrix.
inline void drop_margins(const Lines& lines, std::int64_t line, MatrixFile& file,
                         const ReadOptions& options) {
  const Eigen::Index last = file.matrix.rows() - 1;
  const bool named = !file.labels.empty() && names_a_total(file.labels.back());
  if (last < 2 || !options.totals.value_or(named || file.digits.decimals == 0)) {
    return;
  }
  std::vector<double> row_excess(last + 1);
  std::vector<double> column_excess(last + 1);
  std::vector<double> row_totals(last + 1);
  for (Eigen::Index column = 0; column <= last; ++column) {
    for (Eigen::SparseMatrix<double>::InnerIterator it(file.matrix, column); it; ++it) {
      row_excess[it.row()] += column == last ? -it.value() : it.value();
      column_excess[column] += it.row() == last ? -it.value() : it.value();
      row_totals[it.row()] += column == last ? it.value() : 0;
    }
  }
  bool rows_add_up = true;
  bool exactly = file.digits.decimals == 0 && row_totals.back() > 0;
  for (Eigen::Index i = 0; i < last; ++i) {
    rows_add_up = rows_add_up && std::abs(row_excess[i]) <= 0.02 * row_totals[i];
    exactly = exactly && row_excess[i] == 0 && column_excess[i] == 0;
  }
  if (options.totals || (rows_add_up && named)) {
    file.matrix.prune(
        [&](Eigen::Index row, Eigen::Index column, double) { return row < last && column < last; });
    file.matrix.conservativeResize(last, last);
    file.matrix.makeCompressed();
    file.labels.resize(file.labels.empty() ? 0 : last);
    file.notes.emplace_back("the totals in the last row and column are left out");
  } else if (exactly) {
    lines.fail_at(line,
                  "the last row and column are the sums of the others, so they may be totals "
                  "or a state; set {.totals = true} or {.totals = false}");
  }
}

/// Notes the header and the rows around the table that were passed over.
inline void note_surroundings(MatrixBuilder& builder, const TableLayout& table) {
  builder.file().notes = table.notes;
  if (table.header &&
      std::all_of(table.column_labels.begin(), table.column_labels.end(), is_numeric)) {
    builder.note("line ", table.rows[*table.header].line, " is taken as the names of the states");
  }
  std::size_t skipped = 0;
  std::string first;
  for (std::size_t row = 0; row < table.rows.size(); ++row) {
    if ((row < table.begin || row >= table.end) && row != table.header && skipped++ == 0) {
      first = message("line ", table.rows[row].line, ", ", excerpt(table.rows[row].text), ",");
    }
  }
  if (skipped > 0) {
    builder.note(first, skipped > 1 ? message(" and ", skipped - 1, " more are") : " is",
                 " not part of the table and left out");
  }
}

[[nodiscard]] inline MatrixFile read_table(Lines& lines, char separator,
                                           const ReadOptions& options) {
  TableLayout table(lines, separator, options);
  const std::size_t height = table.end - table.begin;
  const std::size_t width = table.columns.size();
  if (height == 0 || width == 0) {
    lines.fail("the file holds no matrix: it has no row of numbers");
  }
  MatrixBuilder builder(lines, options);
  note_surroundings(builder, table);
  check_single_block(lines, table);
  for (std::size_t row = 0; row < table.rows.size(); ++row) {
    // A row next to the table that has numbers is more likely part of it than a title or a note.
    const bool outside = (row < table.begin || row >= table.end) && row != table.header;
    const bool next_to_it = row + 1 == table.begin || row == table.end;
    if (outside && table.rows[row].has_data && (height < width || (next_to_it && width == 1))) {
      table.refuse_width(row);
    }
  }
  const std::vector<std::int64_t> states = place_columns(lines, builder, table);
  read_entries(lines, builder, table, states, separator, options);
  check_missing_rows(lines, builder, table.rows[table.begin].line, height, width, options);
  builder.file().labels = state_labels(table, states);
  MatrixFile file = builder.finish(std::ssize(states), std::ssize(states));
  drop_margins(lines, table.rows[table.end - 1].line, file, options);
  return file;
}

}  // namespace ergodic::detail
