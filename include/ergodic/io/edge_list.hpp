#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <ergodic/io/edge_layout.hpp>
#include <ergodic/io/matrix_builder.hpp>
#include <ergodic/io/names.hpp>
#include <ergodic/io/number_reader.hpp>
#include <ergodic/io/preview.hpp>

namespace ergodic::detail {

/// Reads "from to" or "from to weight", with states by index or by name.
class EdgeListReader {
 public:
  EdgeListReader(Lines& lines, char separator, const ReadOptions& options)
      : lines_(&lines),
        options_(&options),
        separator_(separator),
        builder_(lines, options),
        numbers_(lines, options.decimal_mark, separator) {}

  /// `declared` says that the user, not the look of the file, chose this format.
  [[nodiscard]] MatrixFile read(bool declared) {
    if (options_->index_base.value_or(0) != 0 && options_->index_base != 1) {
      fail("index_base is ", *options_->index_base, "; it must be 0 or 1");
    }
    declared = survey() || declared;
    std::int64_t found = 0;
    for (Records records(*lines_, separator_); records.next();) {
      if (records.line() >= first_line_) {
        add(records.cells());
        ++found;
      }
    }
    numbers_.finish();
    if (by_name_ || found == 0) {
      if (may_be_headings_ && found > 2 && mentions_of_first_ == 2) {
        lines_->fail_at(first_line_, "the names ", some_of({names_.list()[0], names_.list()[1]}),
                        " come only here, so they may be headings or states; set {.header = true} "
                        "or {.header = false}");
      }
      builder_.file().labels = names_.list();
      note_lookalikes();
      return builder_.finish(names_.size(), names_.size());
    }
    const std::int64_t stated = settle_size_line(found);
    const auto unused = std::find(used_.begin() + 1, used_.end(), false);
    if (!declared && stated == 0 && unused != used_.end()) {
      lines_->fail_at(
          first_line_, "these lines are no square matrix, and as a list of edges they ",
          "never use the state ", unused - used_.begin(), " of ", used_.size() - 1,
          "; set {.format = Format::edges} if that is meant, or {.format = Format::table}");
    }
    const int base = settle_base(stated);
    if (base == 1) {
      builder_.count_from_one();
    }
    const std::int64_t states = std::max(stated, std::ssize(used_) - base);
    return builder_.finish(states, states);
  }

 private:
  /// Finds the columns and the first edge. Returns whether headings call the file an edge list.
  bool survey() {
    const std::vector<Record> all = preview(*lines_, separator_);
    std::vector<Record> rows = from_headings(all);
    if (rows.empty()) {
      return false;
    }
    const std::optional<EdgeColumns> headings = edge_headings(rows.front());
    width_ = rows.front().cells.size();
    width_ = headings ? width_ : std::clamp<std::size_t>(width_, 2, 3);
    columns_ = headings.value_or(EdgeColumns{});
    if (options_->header.value_or(headings || has_other_headings(rows))) {
      rows.erase(rows.begin());
    }
    for (const Record& row : all) {
      // Above the edges stand titles, and perhaps "states edges". Anything else is a faulty edge.
      const bool above = !rows.empty() && row.line < rows.front().line;
      if (above && std::all_of(row.cells.begin(), row.cells.end(), is_index)) {
        size_line_ = row;
      }
    }
    for (const Record& row : rows) {
      if (row.cells.size() == width_) {
        by_name_ = by_name_ || !is_numeric(row.cells[columns_.from]) ||
                   !is_numeric(row.cells[columns_.to]);
      }
    }
    may_be_headings_ = !options_->header && !headings && width_ == 2 && !rows.empty() &&
                       rows.front().cells.front() != rows.front().cells.back();
    first_line_ = rows.empty() ? no_last_line : rows.front().line;
    if (!size_line_ && !by_name_ && !headings && rows.size() > 1 && is_square_size(rows.front())) {
      size_line_ = rows.front();
      may_be_edge_ = true;
      first_line_ = rows[1].line;
    }
    return headings.has_value();
  }

  void note_lookalikes() {
    Names folded;
    for (const std::string& name : names_.list()) {
      const std::int64_t known = folded.size();
      if (const std::int64_t alike = folded.add(lowercase(name)); alike < known) {
        builder_.note(excerpt(name), " and ", excerpt(names_.list()[alike]),
                      " are taken as two states");
        return;
      }
    }
  }

  [[nodiscard]] static bool is_square_size(const Record& row) {
    return row.cells.size() == 3 && row.cells[0] == row.cells[1] && parse_whole(row.cells[2]) &&
           parse_whole(row.cells[0]).value_or(0) > 1;
  }

  [[nodiscard]] std::int64_t state(std::string_view cell) {
    if (by_name_) {
      const std::int64_t named = names_.add(label_in(cell));
      mentions_of_first_ += named < 2 ? 1 : 0;
      return named;
    }
    const std::int64_t index = builder_.states(cell);
    if (index == 0 && options_->index_base == 1) {
      lines_->fail("the index 0 cannot occur with {.index_base = 1}");
    }
    used_.resize(std::max<std::size_t>(used_.size(), index + 1));
    used_[index] = true;
    return index;
  }

  void add(const Cells& cells) {
    const std::size_t last =
        std::max({columns_.from, columns_.to, width_ > 2 ? columns_.weight : 0});
    if (cells.size() > width_ || cells.size() <= last || cells[columns_.from].empty() ||
        cells[columns_.to].empty()) {
      lines_->fail(excerpt(lines_->text()), " is not an edge like the others, with its two states",
                   width_ > 2 ? " and its weight" : "", "; mend or remove the line");
    }
    const std::int64_t from = state(cells[columns_.from]);
    const std::int64_t to = state(cells[columns_.to]);
    const std::string_view written = width_ == 2 ? "" : trimmed(cells[columns_.weight]);
    const std::optional<PrintedNumber> weight =
        width_ == 2 ? PrintedNumber{1} : numbers_.read(written, lines_->number());
    if (!weight) {
      lines_->fail(not_a_number(written));
    }
    if (options_->undirected) {
      builder_.add_symmetric(from, to, *weight);
    } else {
      builder_.add(from, to, *weight);
    }
  }

  /// The number of states that a size line gives, or 0. "n n m" is one only if m edges follow.
  std::int64_t settle_size_line(std::int64_t found) {
    if (!size_line_) {
      return 0;
    }
    const std::vector<std::string>& cells = size_line_->cells;
    const std::int64_t states = builder_.states(cells.front());
    if (parse_whole(cells.back()) == found && std::ssize(used_) <= states + 1) {
      builder_.note("line ", size_line_->line, " is taken as the numbers of states and edges");
      return states;
    }
    if (!may_be_edge_) {
      lines_->fail_at(size_line_->line, "this line is neither an edge like the ", found,
                      " that follow nor their size; mend it, or skip it with {.first_line = ",
                      size_line_->line + 1, "}");
    }
    add({cells.begin(), cells.end()});
    return 0;
  }

  int settle_base(std::int64_t stated) {
    const bool past_last = stated > 0 && std::ssize(used_) == stated + 1;
    if (past_last && (used_.front() || options_->index_base == 0)) {
      lines_->fail_at(size_line_->line, "this line gives ", stated,
                      " states, but the indices run from 0 to ", stated);
    }
    if (!options_->index_base && !used_.front() && !past_last) {
      lines_->fail_at(first_line_,
                      "no edge has the index 0, so states may count from 1, or from 0 "
                      "with the first unused; set {.index_base = 1} or {.index_base = 0}");
    }
    return options_->index_base.value_or(past_last ? 1 : 0);
  }

  Lines* lines_;
  const ReadOptions* options_;
  char separator_;
  MatrixBuilder builder_;
  NumberReader numbers_;
  EdgeColumns columns_;
  std::size_t width_ = 3;
  std::int64_t first_line_ = 0;
  std::optional<Record> size_line_;
  bool may_be_edge_ = false;
  bool by_name_ = false;
  bool may_be_headings_ = false;
  std::int64_t mentions_of_first_ = 0;  ///< Of the two names in the first row.
  Names names_;
  std::vector<bool> used_;
};

}  // namespace ergodic::detail
