#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <ergodic/io/records.hpp>

// What the first lines of a table show: its separator, its width and its title.

namespace ergodic::detail {

/// How many lines are looked at to tell a file's layout.
inline constexpr std::size_t preview_length = 64;

/// The separator that the next lines vote for: each for the one that leaves the largest share of
/// its cells numbers. Lines with no number vote only if all are such. Blanks if nothing splits.
[[nodiscard]] inline char find_separator(Lines& lines) {
  return lines.look_ahead([&] {
    constexpr std::string_view candidates = "\t;,| ";
    std::array<double, candidates.size()> votes{};
    votes.back() = 1e-9;
    constexpr double enough_votes = 12;
    const auto leader = [&] { return std::max_element(votes.begin(), votes.end()); };
    for (std::size_t n = 0;
         n < preview_length && *leader() < enough_votes && lines.next_content(comment_marks); ++n) {
      if (lines.text().size() == 5 && lines.text().starts_with("sep=")) {
        return lines.text().back();
      }
      double best_share = -1;
      std::ptrdiff_t best_numbers = -1;
      std::size_t best = 0;
      for (std::size_t k = 0; k < candidates.size(); ++k) {
        CellSplitter splitter(candidates[k]);
        const Cells& cells = splitter.split(lines.text().substr(0, 512));
        if (cells.size() < 2 || splitter.text_after_quote()) {
          continue;
        }
        const auto filled = std::ssize(cells) - std::count(cells.begin(), cells.end(), "");
        const auto numbers = std::count_if(cells.begin(), cells.end(), is_numeric);
        const double share =
            static_cast<double>(numbers) / std::max(1.0, static_cast<double>(filled));
        // A comma may be a decimal mark, as in "a;b;0,5", unless it sets more numbers apart.
        const bool in_numbers = candidates[k] == ',' && numbers <= best_numbers;
        if (share > best_share && !in_numbers) {
          best_share = share;
          best_numbers = numbers;
          best = k;
        }
      }
      votes[best] += best_share < 0 ? 0 : best_share + 1e-3;
    }
    return candidates[leader() - votes.begin()];
  });
}

/// A row that owns its cells.
struct Record {
  std::int64_t line = 0;
  std::vector<std::string> cells;
  bool ends_empty = false;  ///< Whether empty cells follow these.
};

/// The next rows, which `lines` then gives again: fewer if they are wide, but at least four.
[[nodiscard]] inline std::vector<Record> preview(Lines& lines, char separator) {
  return lines.look_ahead([&] {
    constexpr std::size_t most_cells = 1024;
    std::vector<Record> rows;
    Records records(lines, separator);
    for (std::size_t cells = 0;
         rows.size() < preview_length && cells < most_cells && records.next();) {
      rows.push_back(
          {records.line(), {records.cells().begin(), records.cells().end()}, records.ends_empty()});
      cells += std::min(records.cells().size(), most_cells / 4);
    }
    return rows;
  });
}

/// The commonest of the widths, and the widest of several. 0 if there is none.
[[nodiscard]] inline std::size_t commonest(std::vector<std::size_t> widths) {
  std::sort(widths.begin(), widths.end());
  std::size_t best = 0;
  for (std::size_t i = 0, run = 0, longest = 0; i < widths.size(); ++i) {
    run = i > 0 && widths[i] == widths[i - 1] ? run + 1 : 1;
    if (run >= longest) {
      longest = run;
      best = widths[i];
    }
  }
  return best;
}

/// How many rows stand above the first one of the commonest width.
[[nodiscard]] inline std::size_t title_length(const std::vector<Record>& rows) {
  std::vector<std::size_t> widths;
  widths.reserve(rows.size());
  for (const Record& row : rows) {
    widths.push_back(row.cells.size());
  }
  return std::find(widths.begin(), widths.end(), commonest(widths)) - widths.begin();
}

[[nodiscard]] inline std::vector<Record> without_title(const std::vector<Record>& rows) {
  return {rows.begin() + static_cast<std::ptrdiff_t>(title_length(rows)), rows.end()};
}

}  // namespace ergodic::detail
