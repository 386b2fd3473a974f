#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

#include <ergodic/io/text.hpp>

namespace ergodic::detail {

/// A number and how finely it was printed. A fraction is exact and has no digits.
struct PrintedNumber {
  double value = 0;
  int decimals = 0;  ///< The last digit stands for 10^-decimals.
  int significant_digits = 0;
};

/// The value of the whole text, which holds nothing else.
template <class Value>
[[nodiscard]] std::optional<Value> convert(std::string_view text) {
  Value value{};
  const char* const end = text.data() + text.size();
  const std::from_chars_result result = std::from_chars(text.data(), end, value);
  return result.ec == std::errc() && result.ptr == end ? std::optional(value) : std::nullopt;
}

/// A count or an index: digits alone.
[[nodiscard]] inline std::optional<std::int64_t> parse_whole(std::string_view text) {
  return text.starts_with('-') ? std::nullopt : convert<std::int64_t>(text);
}

/// A finite number as C writes it.
[[nodiscard]] inline std::optional<PrintedNumber> parse_plain(std::string_view text) {
  double value = 0;
  const char* const end = text.data() + text.size();
  const std::from_chars_result result = std::from_chars(text.data(), end, value);
  if (result.ec != std::errc() || result.ptr != end || !std::isfinite(value)) {
    return std::nullopt;
  }
  // The text is [-]digits[.digits][exponent], and only the exponent's letter sorts after '9'.
  // Programs write no exponent longer than e-0308.
  const char* letter = end - std::min<std::size_t>(text.size(), 6);
  while (letter < end && *letter <= '9') {
    ++letter;
  }
  const char* point = text.data();
  while (point < letter && *point != '.') {
    ++point;
  }
  const char* first = text.data();
  while (first < letter && *first <= '0') {
    ++first;
  }
  int decimals = static_cast<int>(point < letter ? letter - point - 1 : 0);
  if (letter < end) {
    decimals -= convert<std::int16_t>({letter + (letter[1] == '+' ? 2 : 1), end}).value_or(0);
  }
  return PrintedNumber{
      value, decimals,
      static_cast<int>(letter - first - (first < point && point < letter ? 1 : 0))};
}

/// Whether `mark` splits the text as it would split thousands: 1,234 or 12,345,678.
[[nodiscard]] inline bool groups_thousands(std::string_view text, char mark) {
  text.remove_prefix(text.starts_with('-') ? 1 : 0);
  const std::size_t first = text.find(mark);
  if (first < 1 || first > 3 || text.front() == '0' || (text.size() - first) % 4 != 0) {
    return false;
  }
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (i >= first && (i - first) % 4 == 0 ? text[i] != mark : !is_digit(text[i])) {
      return false;
    }
  }
  return true;
}

/// How a file spells its numbers.
struct NumberStyle {
  char decimal_mark = '.';
  bool grouped = false;  ///< Whether the other of point and comma may split thousands.
};

/// Removes the no-break spaces that split thousands, as French and Nordic spreadsheets write them.
inline void join_spaced_thousands(std::string& text) {
  for (const std::string_view space : {no_break_space, std::string_view("\xE2\x80\xAF")}) {
    for (std::size_t at = text.find(space, 1); at != std::string::npos;
         at = text.find(space, at + 1)) {
      const std::size_t group = at + space.size();
      if (is_digit(text[at - 1]) &&
          std::min(text.find_first_not_of("0123456789", group), text.size()) == group + 3) {
        text.erase(at, space.size());
      }
    }
  }
}

/// The text is respelt as C writes it and converted once, so that 87.05% and 0.8705 give the same
/// double.
[[nodiscard]] inline std::optional<PrintedNumber> parse_respelt(std::string_view text,
                                                                NumberStyle style) {
  constexpr std::string_view minus_sign = "\xE2\x88\x92";
  std::string plain(text);
  join_spaced_thousands(plain);
  if (plain.starts_with(minus_sign)) {
    plain.replace(0, minus_sign.size(), 1, '-');
  } else if (plain.starts_with('+') && !plain.starts_with("+-")) {
    plain.erase(0, 1);
  }
  const char other_mark = style.decimal_mark == '.' ? ',' : '.';
  if (const std::size_t last = plain.rfind(other_mark); last != std::string::npos) {
    const std::string_view whole =
        std::string_view(plain).substr(0, plain.find(style.decimal_mark));
    if (!style.grouped || last >= whole.size() || !groups_thousands(whole, other_mark)) {
      return std::nullopt;
    }
    std::erase(plain, other_mark);
  }
  std::replace(plain.begin(), plain.end(), ',', '.');
  const std::string_view view = plain;
  if (view.ends_with('%')) {
    const std::string_view digits = trimmed(view.substr(0, view.size() - 1));
    const std::size_t e = std::min(digits.find_first_of("eE"), digits.size());
    const std::optional<std::int16_t> exponent =
        e == digits.size() ? 0 : convert<std::int16_t>(digits.substr(e + 1));
    return exponent
               ? parse_plain(std::string(digits.substr(0, e)) + 'e' + std::to_string(*exponent - 2))
               : std::nullopt;
  }
  if (const std::size_t slash = view.find('/'); slash != std::string_view::npos) {
    const std::optional<PrintedNumber> top = parse_plain(trimmed(view.substr(0, slash)));
    const std::optional<PrintedNumber> bottom = parse_plain(trimmed(view.substr(slash + 1)));
    if (!top || !bottom || bottom->value <= 0 || !std::isfinite(top->value / bottom->value)) {
      return std::nullopt;
    }
    return PrintedNumber{top->value / bottom->value};
  }
  return parse_plain(view);
}

/// A finite number as people write it: 0.25, +2.5e-1, 25%, 1/4, or 0,25 with a decimal comma.
[[nodiscard]] inline std::optional<PrintedNumber> parse_number(std::string_view text,
                                                               NumberStyle style = {}) {
  std::optional<PrintedNumber> number =
      style.decimal_mark == '.' ? parse_plain(text) : std::nullopt;
  if (!number) {
    number = parse_respelt(text, style);
  }
  return number;
}

/// What a message says about text that `parse_number` refused.
[[nodiscard]] inline std::string not_a_number(std::string_view text) {
  return excerpt(text) +
         " is not a number that a double holds; write it like 0.25, 2.5e-1, 25% or 1/4";
}

/// The shortest text that reads back as the same double.
[[nodiscard]] inline std::string exact_text(double value) {
  std::string text(32, ' ');
  const char* const end = std::to_chars(text.data(), text.data() + text.size(), value).ptr;
  text.resize(static_cast<std::size_t>(end - text.data()));
  return text;
}

}  // namespace ergodic::detail
