#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <ergodic/io/matrix_file.hpp>
#include <ergodic/io/names.hpp>
#include <ergodic/io/preview.hpp>

namespace ergodic::detail {

[[nodiscard]] inline bool names_a_total(std::string_view label) {
  return is_one_of(trimmed(label), {"total", "totals", "sum", "all", "grand total", "row total",
                                    "column total", "row sum", "column sum"});
}

/// The cells with each number in its shortest spelling: 1.0 and 1e0 become 1.
[[nodiscard]] inline std::vector<std::string> respelt(std::vector<std::string> cells) {
  for (std::string& cell : cells) {
    const std::optional<PrintedNumber> number = parse_number(cell);
    cell = number ? exact_text(number->value) : cell;
  }
  return cells;
}

/// Whether most filled cells past the first are numbers. In a wide row, a dozen or so stand for
/// all.
[[nodiscard]] inline bool holds_data(const Cells& cells) {
  const auto is_filled = [](std::string_view cell) { return !cell.empty(); };
  const auto first = std::find_if(cells.begin(), cells.end(), is_filled);
  const auto stride =
      std::max<std::ptrdiff_t>(1, std::count_if(first, cells.end(), is_filled) / 12);
  std::ptrdiff_t seen = 0;
  std::ptrdiff_t numbers = 0;
  std::ptrdiff_t wait = 0;
  for (auto cell = first + 1; cell != cells.end(); ++cell) {
    if (is_filled(*cell) && wait-- == 0) {
      wait = stride - 1;
      ++seen;
      numbers += is_numeric(*cell) ? 1 : 0;
    }
  }
  return is_numeric(*first) ? 2 * numbers + 1 >= seen : numbers > 0 && 2 * numbers >= seen;
}

/// A row of a table, kept as text and split again when its cells are needed.
struct TableRow {
  std::int64_t line = 0;
  std::string text;
  std::size_t width = 0;
  bool has_data = false;
  bool after_blank = false;
};

/// Finds the numbers of a matrix among the rows of a table, and the labels around them.
class TableLayout {
 public:
  TableLayout(Lines& lines, char separator, const ReadOptions& options)
      : lines_(&lines), options_(&options), splitter_(separator) {
    load(lines, separator);
    find_body();
    find_columns();
    find_labels();
    drop_lone_total();
  }

  std::vector<TableRow> rows;
  std::size_t begin = 0;              ///< The first row of numbers.
  std::size_t end = 0;                ///< Past the last one.
  std::optional<std::size_t> header;  ///< The row of column labels.
  std::vector<std::size_t> columns;   ///< Where the numbers stand in a row.
  std::vector<std::string> row_labels;
  std::vector<std::string> column_labels;
  std::vector<std::string> notes;

  [[nodiscard]] const Cells& cells(std::size_t row) { return splitter_.split(rows[row].text); }

  [[nodiscard]] static std::string_view at(const Cells& cells, std::size_t column) {
    return column < cells.size() ? cells[column] : std::string_view();
  }

  [[noreturn]] void refuse_width(std::size_t row) const {
    lines_->fail_at(rows[row].line, "this row has ", rows[row].width, " cells where others have ",
                    width_,
                    "; mend it, set {.empty_is_zero = true} if empty cells mean 0, or "
                    "leave it out with {.first_line = N, .last_line = N}");
  }

 private:
  void load(Lines& lines, char separator) {
    for (Records records(lines, separator); records.next();) {
      rows.push_back({records.line(), std::string(records.text()), records.cells().size(),
                      holds_data(records.cells()), records.after_blank()});
    }
  }

  void find_body() {
    std::vector<std::size_t> widths;
    for (const TableRow& row : rows) {
      if (row.has_data) {
        widths.push_back(row.width);
      }
    }
    if (widths.empty()) {
      lines_->fail("the file holds no matrix: it has no row of numbers");
    }
    width_ = options_->empty_is_zero ? *std::max_element(widths.begin(), widths.end())
                                     : commonest(widths);
    const auto is_body = [&](const TableRow& row) {
      return row.has_data && (row.width == width_ || options_->empty_is_zero);
    };
    begin = std::find_if(rows.begin(), rows.end(), is_body) - rows.begin();
    end = rows.rend() - std::find_if(rows.rbegin(), rows.rend(), is_body);
    for (std::size_t row = begin; row < end; ++row) {
      if (!rows[row].has_data && rows[row].width != width_ && !options_->empty_is_zero) {
        lines_->fail_at(rows[row].line, "the text ", excerpt(rows[row].text),
                        " stands between rows of numbers; if several blocks are stacked, choose "
                        "one, as with {.last_line = ",
                        rows[row - 1].line, "}");
      }
      if (rows[row].width != width_ && !options_->empty_is_zero) {
        refuse_width(row);
      }
    }
  }

  /// Leaves out columns that are empty or all text. A column of labels goes first, wherever it is.
  void find_columns() {
    std::vector<char> used(width_);
    std::vector<char> numeric(width_);
    // Once a column has shown a number it is settled, and a row is split only as far as the others.
    for (std::size_t row = begin, open = width_; row < end && open > 0; ++row) {
      const Cells& all = splitter_.split(rows[row].text, open);
      for (std::size_t column = 0; column < all.size(); ++column) {
        used[column] = static_cast<char>(used[column] != 0 || !all[column].empty());
        numeric[column] = static_cast<char>(numeric[column] != 0 || is_numeric(all[column]));
      }
      open = numeric.rend() - std::find(numeric.rbegin(), numeric.rend(), 0);
    }
    if (options_->empty_is_zero) {
      used.assign(std::max({width_, begin > 0 ? rows[begin - 1].width : 0, end - begin}), 1);
    }
    for (std::size_t column = 0; column < used.size(); ++column) {
      if (used[column] == 0) {
        continue;
      }
      if (columns.empty() || options_->empty_is_zero || numeric[column] != 0 || end - begin < 2) {
        columns.push_back(column);
      } else if (numeric[columns.front()] != 0 &&
                 is_named_above(std::string(at(cells(begin), column)))) {
        columns.insert(columns.begin(), column);
      } else {
        notes.push_back(message("column ", column + 1, " holds no number and is left out"));
      }
    }
    width_ = used.size();
  }

  /// Whether the row of text above the numbers has this label.
  [[nodiscard]] bool is_named_above(const std::string& label) {
    if (begin == 0 || rows[begin - 1].has_data || label.empty()) {
      return false;
    }
    const Cells& above = cells(begin - 1);
    return std::any_of(above.begin(), above.end(),
                       [&](auto cell) { return label_in(cell) == label; });
  }

  [[nodiscard]] std::vector<std::string> across(std::size_t row, std::size_t shift = 0) {
    const Cells& all = cells(row);
    std::vector<std::string> labels;
    labels.reserve(columns.size());
    for (const std::size_t column : columns) {
      labels.emplace_back(label_in(at(all, column - shift)));
    }
    return labels;
  }

  [[nodiscard]] std::vector<std::string> down() {
    std::vector<std::string> labels;
    for (std::size_t row = begin; row < end; ++row) {
      const Cells& leading = splitter_.split(rows[row].text, columns.front() + 1);
      labels.emplace_back(label_in(at(leading, columns.front())));
    }
    return labels;
  }

  /// Whether the first row of numbers is really the header of states named by numbers.
  [[nodiscard]] bool first_row_is_header() {
    std::vector<std::string> top = across(begin);
    std::vector<std::string> side = down();
    const std::size_t height = side.size();
    const bool one_too_many = height == top.size() + 1 && !names_a_total(side.back());
    if (options_->header) {
      const bool text_above = begin > 0 && rows[begin - 1].width + 1 >= width_;
      return *options_->header && (!text_above || one_too_many);
    }
    if (one_too_many &&
        (counts_up(respelt(top)) || !std::all_of(top.begin() + 1, top.end(), is_numeric))) {
      return true;
    }
    if (height < 2 || is_named_above(top.front())) {
      return false;
    }
    const std::string corner = top.front();
    top.erase(top.begin());
    side.erase(side.begin());

    const bool mirrored = !top.empty() && Names(top).size() == std::ssize(top) &&
                          side.size() <= top.size() && top.size() <= 2 * side.size() &&
                          std::equal(side.begin(), side.end(), top.begin());
    if (mirrored && is_numeric(corner) && counts_up(top) && height > 3) {
      lines_->fail_at(rows[begin].line,
                      "the first row and the first column both count up, so they may be labels or "
                      "entries; set {.header = true, .row_labels = true} or {.header = false}");
    }
    // Beside a faulty first cell, decimals are entries and not names. So are whole numbers that
    // neither count up nor come again down the side.
    const bool related =
        !std::all_of(top.begin(), top.end(), is_numeric) || counts_up(top) || counts_up(side) ||
        std::find_first_of(top.begin(), top.end(), side.begin(), side.end()) != top.end();
    const bool names = related && std::all_of(top.begin(), top.end(), [](const std::string& cell) {
                         return parse_whole(cell) || !is_numeric(cell);
                       });
    const bool numbered = std::all_of(side.begin(), side.end(), is_numeric);
    if (corner.empty() && !options_->empty_is_zero) {
      return mirrored || names || !numbered;
    }
    return !is_numeric(corner) && (mirrored || (!corner.empty() && names && numbered));
  }

  [[nodiscard]] bool first_column_is_labels() {
    if (options_->row_labels) {
      return *options_->row_labels;
    }
    const std::vector<std::string> side = down();
    const auto texts = static_cast<std::size_t>(std::count_if(
        side.begin(), side.end(), [](const auto& s) { return !s.empty() && !is_numeric(s); }));
    if (2 * texts > side.size() || columns.size() < 2) {
      return columns.size() >= 2;
    }
    const bool one_too_many = columns.size() == side.size() + 1;
    const std::size_t above = header.value_or(begin > 0 ? begin - 1 : begin);
    if (above != begin && rows[above].width + 1 >= width_) {
      const std::vector<std::string> top = across(above);
      const Names names(top);
      const auto named = [&](const std::string& label) { return names.find(label).has_value(); };
      const bool repeats_header =
          std::all_of(side.begin(), side.end(), named) && Names(side).size() == std::ssize(side);
      const bool no_corner = one_too_many && top.back().empty() && !rows[above].has_data;
      if (top.front().empty() || (repeats_header && columns.size() > side.size()) || no_corner) {
        return true;
      }
    }
    return one_too_many && (texts > 0 || (counts_up(side) && side.size() > 2));
  }

  void find_labels() {
    if (first_row_is_header()) {
      header = begin++;
    }
    if (begin == end) {
      lines_->fail_at(rows[begin - 1].line, "the file holds no matrix: no row follows this header");
    }
    if (first_column_is_labels()) {
      row_labels = down();
      columns.erase(columns.begin());
    }
    if (header) {
      column_labels = across(*header);
    } else if (options_->header.value_or(true) && !columns.empty()) {
      find_header_above();
    }
  }

  /// Takes the nearest row that has a different name for each column, or better, one that repeats
  /// a row's label. R and pandas leave out the corner, so such a row may be one cell short.
  void find_header_above() {
    const Names side(row_labels);
    for (std::size_t row = begin; row-- > 0 && begin - row <= 4;) {
      const std::size_t shift = !row_labels.empty() && rows[row].width + 1 == width_ ? 1 : 0;
      if (rows[row].width + shift != width_) {
        continue;
      }
      const std::vector<std::string> top = across(row, shift);
      const Names names(top);
      const bool repeats_side = std::any_of(top.begin(), top.end(), [&](const std::string& label) {
        return side.find(label).has_value();
      });
      if (repeats_side ||
          (!header && !rows[row].has_data && names.size() == std::ssize(top) && !names.find(""))) {
        header = row;
        column_labels = top;
      }
      if (repeats_side) {
        return;
      }
    }
  }

  /// A last row or column called "Total" that has no partner on the other side is no state.
  void drop_lone_total() {
    if (!options_->totals.value_or(true) || columns.empty()) {
      return;
    }
    const bool row = names_a_total(at(cells(end - 1), row_labels.empty() ? columns.front() : 0)) ||
                     (!row_labels.empty() && names_a_total(row_labels.back()));
    const bool column = header && names_a_total(column_labels.back());
    if (row && !column && (header || end - begin > columns.size())) {
      notes.push_back(message("the totals in line ", rows[--end].line, " are left out"));
      rows.resize(end);
      row_labels.resize(std::min(row_labels.size(), end - begin));
    } else if (column && !row && (!row_labels.empty() || columns.size() > end - begin)) {
      notes.emplace_back("the totals in the last column are left out");
      columns.pop_back();
      column_labels.pop_back();
    }
  }

  const Lines* lines_;
  const ReadOptions* options_;
  CellSplitter splitter_;
  std::size_t width_ = 0;
};

}  // namespace ergodic::detail
