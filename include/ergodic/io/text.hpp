#pragma once

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace ergodic::detail {

// These work on bytes, so no locale bears on them and text in any script passes through unchanged.

[[nodiscard]] inline bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

[[nodiscard]] inline bool is_blank(char c) {
  return c == ' ' || c == '\t';
}

inline constexpr std::string_view no_break_space = "\xC2\xA0";

[[nodiscard, gnu::noinline]] inline std::string_view without_spaces_at_ends(std::string_view text) {
  while (!text.empty() && (is_blank(text.front()) || text.starts_with(no_break_space))) {
    text.remove_prefix(is_blank(text.front()) ? 1 : no_break_space.size());
  }
  while (!text.empty() && (is_blank(text.back()) || text.ends_with(no_break_space))) {
    text.remove_suffix(is_blank(text.back()) ? 1 : no_break_space.size());
  }
  return text;
}

/// The text without the blanks and no-break spaces at its ends.
[[nodiscard, gnu::always_inline]] inline std::string_view trimmed(std::string_view text) {
  const auto visible = [](char c) { return c > ' ' && c <= '~'; };
  return !text.empty() && visible(text.front()) && visible(text.back())
             ? text
             : without_spaces_at_ends(text);
}

[[nodiscard]] inline std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }
  return lower;
}

/// Whether the text, in any case, is among the lowercase `words`.
[[nodiscard]] inline bool is_one_of(std::string_view text,
                                    std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), lowercase(text)) != words.end();
}

/// Fills `words` with the runs of text between blanks.
inline void split_words(std::string_view text, std::vector<std::string_view>& words) {
  words.clear();
  for (std::size_t end = 0; end < text.size(); ++end) {
    const std::size_t begin = end;
    while (end < text.size() && !is_blank(text[end])) {
      ++end;
    }
    if (end > begin) {
      words.push_back(text.substr(begin, end - begin));
    }
  }
}

/// The text on one line, with a space for each control character, safe to show on a terminal.
[[nodiscard]] inline std::string printable(std::string_view text) {
  std::string shown(text);
  std::replace_if(
      shown.begin(), shown.end(), [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
  return shown;
}

/// A piece of the user's file for a message: printable, in quotes, and cut short if long.
[[nodiscard]] inline std::string excerpt(std::string_view text) {
  std::size_t length = std::min<std::size_t>(text.size(), 40);
  while (length > 0 && length < text.size() && (text[length] & 0xC0) == 0x80) {
    --length;  // Back to the start of a UTF-8 character.
  }
  return '"' + printable(text.substr(0, length)) + (length < text.size() ? "...\"" : "\"");
}

}  // namespace ergodic::detail
