#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include <ergodic/io/cells.hpp>
#include <ergodic/io/lines.hpp>

namespace ergodic::detail {

/// A line that starts with one of these is a comment, or a code fence around pasted text.
inline constexpr std::string_view comment_marks = "#%`";

/// The rows of a table, one at a time, without comments, empty rows and rules such as "---".
class Records {
 public:
  Records(Lines& lines, char separator)
      : lines_(&lines), splitter_(separator), separator_(separator) {}

  bool next() {
    return next([](std::string_view) { return false; });
  }

  /// The same, but passes over each line that `handled` takes whole. It is not offered the line
  /// after an empty row.
  template <class Handled>
  bool next(const Handled& handled) {
    after_blank_ = false;
    while (lines_->next()) {
      text_ = lines_->text();
      if (!after_blank_ && handled(text_)) {
        continue;
      }
      line_ = lines_->number();
      const std::string_view content = trimmed(text_);
      if (content.empty() || !is_comment(content)) {
        splitter_.split(text_);
        join_quoted_lines();
        if (!cells().empty() && !is_rule()) {
          return true;
        }
        after_blank_ = true;
        if (cells().empty()) {
          continue;
        }
      }
      last_passed_ = line_;
    }
    return false;
  }

  [[nodiscard]] const Cells& cells() const { return splitter_.cells(); }
  [[nodiscard]] std::string_view text() const { return text_; }
  [[nodiscard]] std::int64_t line() const { return line_; }
  [[nodiscard]] bool ends_empty() const { return splitter_.ends_empty(); }
  [[nodiscard]] bool after_blank() const { return after_blank_; }

  /// The line of the last comment or rule so far, or 0.
  [[nodiscard]] std::int64_t last_passed() const { return last_passed_; }

 private:
  [[nodiscard]] bool is_comment(std::string_view content) const {
    // A spreadsheet's #N/A or #DIV/0! is a cell that went wrong, and must be seen. A mark that is
    // a whole cell, as in "%,dry,wet", is the corner of a header.
    const bool cell = content.starts_with("#N/A") || content.starts_with("#DIV/") ||
                      content.starts_with("#VALUE!") || content.starts_with("#REF!") ||
                      (separator_ != ' ' && content.size() > 1 && content[1] == separator_);
    return (comment_marks.find(content.front()) != std::string_view::npos && !cell) ||
           content.starts_with("sep=");
  }

  /// Whether the row is drawn and not written, as "+---+" is. Spins or grades such as "+-+" and
  /// "+++" are text.
  [[nodiscard]] bool is_rule() const {
    const auto drawn = [](std::string_view cell) {
      const bool signs = cell.find('+') != std::string_view::npos &&
                         cell.find("---") == std::string_view::npos &&
                         cell.find("===") == std::string_view::npos;
      return cell.empty() || (cell.size() >= 3 &&
                              cell.find_first_not_of("-=_:+ ") == std::string_view::npos && !signs);
    };
    return std::all_of(cells().begin(), cells().end(), drawn) &&
           text_.find('"') == std::string_view::npos;
  }

  void join_quoted_lines() {
    constexpr int most_lines_in_a_row = 32;
    for (int joined = 0; splitter_.open_quote(); ++joined) {
      if (joined == 0) {
        joined_ = text_;
      }
      if (joined == most_lines_in_a_row || !lines_->next()) {
        lines_->fail_at(line_, "a quote opens here and does not close; close it or remove it");
      }
      joined_.append("\n").append(lines_->text());
      text_ = joined_;
      splitter_.split(text_);
    }
  }

  Lines* lines_;
  CellSplitter splitter_;
  char separator_;
  std::string joined_;
  std::string_view text_;
  std::int64_t line_ = 0;
  std::int64_t last_passed_ = 0;
  bool after_blank_ = false;
};

}  // namespace ergodic::detail
