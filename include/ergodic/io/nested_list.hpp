#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include <ergodic/io/cells.hpp>
#include <ergodic/io/matrix_builder.hpp>

namespace ergodic::detail {

inline constexpr std::string_view opening_brackets = "[{(";
inline constexpr std::string_view closing_brackets = "]})";

/// The next lines as one text, without the comments of Python, R and C++.
[[nodiscard]] inline std::string code_text(Lines& lines, std::size_t most_lines) {
  std::string text;
  for (std::size_t n = 0; n < most_lines && lines.next(); ++n) {
    const std::string_view line = lines.text();
    text.append(line.substr(0, std::min(line.find('#'), line.find("//")))).append("\n");
  }
  return text;
}

/// Where a matrix opens in pasted code.
struct ListStart {
  std::size_t position = 0;
  bool nested = true;  ///< [[a, b], [c, d]], and not [a b; c d] as in MATLAB and Julia.
};

/// The first matrix from `at` on, outside quotes.
[[nodiscard]] inline std::optional<ListStart> find_list(std::string_view text, std::size_t at) {
  const auto after = [&](std::size_t i) {
    return std::min(text.find_first_not_of(" \t\n", std::min(i + 1, text.size())), text.size());
  };
  const auto is_in = [&](std::size_t i, std::string_view set) {
    return i < text.size() && set.find(text[i]) != std::string_view::npos;
  };
  if (std::none_of(opening_brackets.begin(), opening_brackets.end(),
                   [&](char c) { return text.find(c, at) != std::string_view::npos; })) {
    return std::nullopt;
  }
  constexpr std::string_view number_start = "0123456789.-+";
  for (bool quoted = false; at < text.size(); ++at) {
    quoted = text[at] != '\n' && quoted != (text[at] == '"');
    if (quoted || !is_in(at, opening_brackets)) {
      continue;
    }
    const std::size_t next = after(at);
    const std::size_t inner = after(next);
    const bool call = text[at] == '(' && !is_in(next, "(");
    if (!call && is_in(next, opening_brackets) &&
        ((text[at] == '[' && text[next] == '[') || is_in(inner, number_start))) {
      return ListStart{at, true};
    }
    if (text[at] == '[' && is_in(next, number_start) &&
        is_in(text.find_first_of(";[])", next), ";")) {
      return ListStart{at, false};
    }
  }
  return std::nullopt;
}

/// Reads the one matrix in a piece of code, a row for each inner list.
class NestedListReader {
 public:
  NestedListReader(Lines& lines, const ReadOptions& options)
      : lines_(&lines),
        options_(&options),
        builder_(lines, options),
        first_line_(lines.number() + 1),
        text_(code_text(lines, std::numeric_limits<std::size_t>::max())) {}

  [[nodiscard]] MatrixFile read() {
    const std::optional<ListStart> start = find_list(text_, 0);
    if (!start) {
      fail(0, "no list of rows such as [[0.9, 0.1], [0.3, 0.7]] is in the file");
    }
    const std::size_t end = start->nested ? read_inner_lists(start->position + 1)
                                          : read_semicolon_rows(start->position + 1);
    if (const std::optional<ListStart> second = find_list(text_, end)) {
      fail(second->position,
           "a second matrix starts here; choose one, as with {.last_line = ", line_of(end - 1),
           "}");
    }
    const std::size_t rest = text_.find_first_not_of(" \t)", end);
    if (rest != std::string::npos &&
        std::string_view(".'/*").find(text_[rest]) != std::string::npos) {
      fail(rest,
           "the code goes on to transpose or scale the list, which is not done here; paste "
           "the matrix that results");
    }
    if (height_ > width_) {
      fail(start->position, "there are ", height_, " rows of ", width_,
           " numbers, which is not square; give one row for each state");
    }
    check_missing_rows(*lines_, builder_, line_of(start->position), height_, width_, *options_);
    return builder_.finish(static_cast<std::int64_t>(width_), static_cast<std::int64_t>(width_));
  }

 private:
  [[nodiscard]] std::int64_t line_of(std::size_t position) const {
    const std::string_view before = std::string_view(text_).substr(0, position);
    return first_line_ + std::count(before.begin(), before.end(), '\n');
  }

  template <class... Parts>
  [[noreturn]] void fail(std::size_t position, const Parts&... parts) const {
    lines_->fail_at(line_of(position), parts...);
  }

  [[nodiscard]] std::size_t found(std::size_t position, std::size_t opened) const {
    if (position == std::string::npos) {
      fail(opened, "a bracket opens here and does not close; paste the whole list");
    }
    return position;
  }

  /// Both return the position past the closing bracket.
  std::size_t read_inner_lists(std::size_t opened) {
    for (std::size_t at = opened;;) {
      at = found(text_.find_first_not_of(" \t\n,", at), opened - 1);
      if (closing_brackets.find(text_[at]) != std::string_view::npos) {
        return at + 1;
      }
      if (opening_brackets.find(text_[at]) == std::string_view::npos) {
        fail(at, excerpt(std::string_view(text_).substr(at, text_.find('\n', at) - at)),
             " stands where a row in brackets belongs");
      }
      const std::size_t close = found(text_.find_first_of(closing_brackets, at), at);
      read_row(at + 1, close);
      at = close + 1;
    }
  }

  std::size_t read_semicolon_rows(std::size_t opened) {
    const std::size_t close = found(text_.find(']', opened), opened - 1);
    for (std::size_t at = opened; at < close;) {
      const std::size_t stop = text_.find_first_of(";]", at);
      if (text_.find_first_not_of(" \t\n", at) < stop) {
        read_row(at, stop);
      }
      at = stop + 1;
    }
    return close + 1;
  }

  void read_row(std::size_t begin, std::size_t end) {
    std::string row = text_.substr(begin, end - begin);
    std::replace(row.begin(), row.end(), '\n', ' ');
    CellSplitter splitter(row.find(',') == std::string::npos ? ' ' : ',');
    const Cells& cells = splitter.split(row);
    width_ = height_ == 0 ? cells.size() : width_;
    if (cells.size() != width_) {
      fail(begin, "this row has ", cells.size(), " numbers where the first has ", width_,
           "; every row needs one for each state");
    }
    for (std::size_t column = 0; column < width_; ++column) {
      const std::optional<PrintedNumber> number = parse_number(cells[column]);
      if (!number) {
        fail(begin, "in place ", column + 1, " of the row, ", not_a_number(cells[column]));
      }
      builder_.add(static_cast<std::int64_t>(height_), static_cast<std::int64_t>(column), *number);
    }
    ++height_;
  }

  const Lines* lines_;
  const ReadOptions* options_;
  MatrixBuilder builder_;
  std::int64_t first_line_;
  std::string text_;
  std::size_t height_ = 0;
  std::size_t width_ = 0;
};

}  // namespace ergodic::detail
