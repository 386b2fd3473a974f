#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <ergodic/io/number.hpp>

namespace ergodic::detail {

using Cells = std::vector<std::string_view>;

/// Whether the text is a number under either decimal mark.
[[nodiscard]] inline bool is_numeric(std::string_view text) {
  return parse_number(trimmed(text), {'.', true}) || parse_number(trimmed(text), {',', true});
}

/// Whether the cell is empty, or holds what programs and people write for a missing value.
[[nodiscard]] inline bool is_missing(std::string_view cell) {
  return is_one_of(cell,
                   {"", "na", "n/a", "#n/a", "nan", "null", "?", "#value!", "#div/0!", "#ref!"});
}

/// Whether a spreadsheet would run the text as a formula, or hide its first character.
[[nodiscard]] inline bool needs_text_mark(std::string_view text) {
  return !text.empty() &&
         std::string_view("=+-@\t\r'").find(text.front()) != std::string_view::npos;
}

/// A cell as a name, less the apostrophe that keeps a spreadsheet from running it.
[[nodiscard]] inline std::string_view label_in(std::string_view cell) {
  return cell.starts_with('\'') && needs_text_mark(cell.substr(1)) ? cell.substr(1) : cell;
}

/// Splits a row as RFC 4180 does, with any separator; ' ' stands for any run of blanks.
class CellSplitter {
 public:
  explicit CellSplitter(char separator) : separator_(separator) {}

  /// The cells, without the empty ones at the end. Valid until the next call, while `text` lives.
  /// It stops after `most` of them.
  const Cells& split(std::string_view text, std::size_t most = std::string_view::npos) {
    cells_.clear();
    unquoted_.clear();
    unquoted_.reserve(text.size());  // It never grows past this, so views into it stay valid.
    open_quote_ = false;
    text_after_quote_ = false;
    for (std::size_t at = 0; at < text.size() && cells_.size() < most; ++at) {
      while (at < text.size() && is_blank(text[at]) &&
             (separator_ == ' ' || text[at] != separator_)) {
        ++at;
      }
      const std::string_view cell = at < text.size() && text[at] == '"'
                                        ? take_quoted(text, at)
                                        : trimmed(take_rest(text, at));
      cells_.emplace_back(cell.data(), cell.size());
    }
    ends_empty_ = separator_ != ' ' && !cells_.empty() &&
                  (cells_.back().empty() || text.back() == separator_);
    while (!cells_.empty() && cells_.back().empty()) {
      cells_.pop_back();
    }
    return cells_;
  }

  [[nodiscard]] const Cells& cells() const { return cells_; }

  /// Whether empty cells were dropped from the end of the last row.
  [[nodiscard]] bool ends_empty() const { return ends_empty_; }

  /// Whether the last row ended inside quotes, and so goes on in the next line.
  [[nodiscard]] bool open_quote() const { return open_quote_; }

  /// Whether a quoted cell ran on past its closing quote, as it does under the wrong separator.
  [[nodiscard]] bool text_after_quote() const { return text_after_quote_; }

 private:
  /// The text from `at` to the next separator, where `at` then stands.
  [[gnu::always_inline]] std::string_view take_rest(std::string_view text, std::size_t& at) const {
    const std::size_t begin = at;
    at = separator_ == ' '
             ? std::find_if(text.begin() + at, text.end(), [](char c) { return is_blank(c); }) -
                   text.begin()
             : std::min(text.find(separator_, at), text.size());
    return {text.data() + begin, at - begin};
  }

  /// The cell that opens with a quote at `at`. If text follows its closing quote, it is all kept.
  std::string_view take_quoted(std::string_view text, std::size_t& at) {
    const std::size_t opened = at;
    const std::size_t begin = unquoted_.size();
    open_quote_ = true;
    for (++at; at < text.size() && open_quote_; ++at) {
      if (text[at] != '"') {
        unquoted_ += text[at];
      } else if (text.substr(at).starts_with("\"\"")) {
        unquoted_ += text[at++];
      } else {
        open_quote_ = false;
      }
    }
    if (trimmed(take_rest(text, at)).empty()) {
      return std::string_view(unquoted_).substr(begin);
    }
    text_after_quote_ = true;
    return trimmed(text.substr(opened, at - opened));
  }

  char separator_;
  std::string unquoted_;
  Cells cells_;
  bool ends_empty_ = false;
  bool open_quote_ = false;
  bool text_after_quote_ = false;
};

}  // namespace ergodic::detail
