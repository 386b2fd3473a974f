#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

#include <ergodic/io/matrix_builder.hpp>
#include <ergodic/io/preview.hpp>

// PAML's .dat file: the lower triangle of symmetric exchangeabilities s, then the frequencies pi,
// then prose. It stands for the generator Q(i, j) = s(i, j) pi(j), scaled to a mean rate of 1.

namespace ergodic::detail {

/// Whether the first rows hold one, two and three numbers.
[[nodiscard]] inline bool looks_like_paml(const std::vector<Record>& rows) {
  for (std::size_t k = 0; k < 3; ++k) {
    if (k >= rows.size() || rows[k].cells.size() != k + 1 ||
        !std::all_of(rows[k].cells.begin(), rows[k].cells.end(), is_numeric)) {
      return false;
    }
  }
  return true;
}

[[nodiscard]] inline MatrixFile read_paml(Lines& lines, const ReadOptions& options) {
  MatrixBuilder builder(lines, options);
  std::vector<double> numbers;
  std::vector<std::string_view> words;
  std::int64_t last_line = 1;
  while (lines.next_content(comment_marks)) {
    split_words(lines.text(), words);
    if (!is_numeric(words.front())) {
      break;
    }
    for (const std::string_view word : words) {
      numbers.push_back(builder.number(word).value);
      if (numbers.back() < 0) {
        lines.fail(excerpt(word), " is negative, which no exchangeability or frequency can be");
      }
    }
    last_line = lines.number();
  }
  // n (n - 1) / 2 exchangeabilities and n frequencies.
  const std::int64_t n =
      std::llround((std::sqrt(8 * static_cast<double>(numbers.size()) + 1) - 1) / 2);
  const double total = std::accumulate(numbers.end() - n, numbers.end(), 0.0);
  if (n < 2 || n * (n + 1) / 2 != std::ssize(numbers) || !(std::abs(total - 1) < 1e-3)) {
    lines.fail_at(last_line, "the file starts as a lower triangle, but its ", numbers.size(),
                  " numbers do not end with a frequency for each state, summing to 1, as in PAML; "
                  "for a table whose empty cells mean 0, set {.empty_is_zero = true}");
  }
  const auto frequency = [&](std::int64_t i) { return numbers[n * (n - 1) / 2 + i] / total; };
  const auto rate = [&](std::int64_t i, std::int64_t j) {
    const std::int64_t high = std::max(i, j);
    return i == j ? 0 : numbers[high * (high - 1) / 2 + std::min(i, j)] * frequency(j);
  };
  std::vector<double> exits(n);
  double mean_rate = 0;
  for (std::int64_t i = 0; i < n; ++i) {
    for (std::int64_t j = 0; j < n; ++j) {
      exits[i] += rate(i, j);
    }
    mean_rate += frequency(i) * exits[i];
  }
  for (std::int64_t i = 0; i < n; ++i) {
    if (!is_finite(exits[i] / mean_rate)) {
      lines.fail_at(last_line, "the mean rate is ", mean_rate, ", which cannot be scaled to 1");
    }
    for (std::int64_t j = 0; j < n; ++j) {
      builder.add(i, j, {(i == j ? -exits[i] : rate(i, j)) / mean_rate});
    }
  }
  constexpr std::string_view amino_acids = "ARNDCQEGHILKMFPSTWYV";
  for (std::int64_t i = 0; i < n && n == std::ssize(amino_acids); ++i) {
    builder.file().labels.emplace_back(1, amino_acids[i]);
  }
  builder.file().time = Time::continuous;
  builder.note("as in PAML, a rate is exchangeability times frequency, scaled to a mean rate of 1");
  return builder.finish(n, n);
}

}  // namespace ergodic::detail
