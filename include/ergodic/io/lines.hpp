#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <istream>
#include <limits>
#include <string>
#include <string_view>
#include <utility>

#include <ergodic/core/errors.hpp>
#include <ergodic/io/text.hpp>

namespace ergodic::detail {

inline constexpr std::int64_t no_last_line = std::numeric_limits<std::int64_t>::max();
inline constexpr std::size_t longest_line = std::size_t{1} << 28;

[[nodiscard]] inline std::ifstream open_file(const std::filesystem::path& path) {
  std::error_code error;
  if (std::filesystem::is_directory(path, error)) {
    fail(path.string(), ": this is a folder; name a file");
  }
  std::ifstream input(path, std::ios::binary);
  if (!input) {
    fail(path.string(), ": cannot open the file: ", error ? error.message() : "no permission");
  }
  return input;
}

/// The lines of a UTF-8 text, one at a time in bounded memory. LF, CRLF and CR all end a line.
class Lines {
 public:
  /// Gives lines `first` to `last` of `input`, counted from 1. `name` is for messages.
  Lines(std::istream& input, std::string name, std::int64_t first = 1,
        std::int64_t last = no_last_line)
      : input_(&input), name_(std::move(name)), last_(last) {
    if (first < 1 || last < first) {
      detail::fail("first_line is ", first, " and last_line is ", last,
                   "; lines count from 1, and the first cannot follow the last");
    }
    if (refill() && buffer_.starts_with("\xEF\xBB\xBF")) {
      position_ = 3;
    }
    while (number_ + 1 < first && next()) {
    }
  }

  /// Moves to the next line. False at the end.
  bool next() {
    if (number_ >= last_) {
      return false;
    }
    std::size_t end = std::string_view(buffer_).find('\n', position_);
    if (end == std::string_view::npos && (end = read_on()) == std::string_view::npos) {
      return false;
    }
    text_ = {buffer_.data() + position_, end - position_};
    position_ = end + 1;
    ++number_;
    return true;
  }

  /// Moves to the next line that is not blank and starts with none of `comment_marks`.
  bool next_content(std::string_view comment_marks) {
    while (next()) {
      text_ = trimmed(text_);
      if (!text_.empty() && comment_marks.find(text_.front()) == std::string_view::npos) {
        return true;
      }
    }
    return false;
  }

  /// Calls `read`, then goes back so that the lines it took are given again.
  template <class Read>
  [[nodiscard]] auto look_ahead(const Read& read) {
    const std::size_t position = position_;
    const std::int64_t number = number_;
    const bool was_keeping = std::exchange(keeping_, true);
    auto result = read();
    keeping_ = was_keeping;
    position_ = position;
    number_ = number;
    text_ = {};
    return result;
  }

  /// The current line, valid until the next move.
  [[nodiscard]] std::string_view text() const { return text_; }
  [[nodiscard]] std::int64_t number() const { return number_; }
  [[nodiscard]] const std::string& name() const { return name_; }

  /// Throws `InvalidInput` as "file:line: cause".
  template <class... Parts>
  [[noreturn]] void fail_at(std::int64_t line, const Parts&... parts) const {
    detail::fail(message(name_, ':', std::max<std::int64_t>(line, 1), ": ", parts...));
  }

  template <class... Parts>
  [[noreturn]] void fail(const Parts&... parts) const {
    fail_at(number_, parts...);
  }

 private:
  /// Reads until the line at `position_` is whole, and returns its end, or npos if there is no
  /// line.
  [[gnu::noinline]] std::size_t read_on() {
    for (std::size_t seen = buffer_.size() - position_; refill();
         seen = buffer_.size() - position_) {
      const std::size_t end = buffer_.find('\n', position_ + seen);
      if (std::min(end, buffer_.size()) - position_ > longest_line) {
        fail_at(number_ + 1, "the line is longer than the limit of ", longest_line >> 20,
                " MiB; break it, or use Matrix Market");
      }
      if (end != std::string::npos) {
        return end;
      }
    }
    if (position_ == buffer_.size()) {
      return std::string::npos;
    }
    buffer_ += '\n';
    return buffer_.size() - 1;
  }

  /// Turns each CRLF and CR from `begin` on into LF.
  void unify_line_ends(std::size_t begin) {
    if (buffer_.back() == '\r' && input_->peek() == '\n') {
      input_->ignore();
    }
    std::size_t kept = std::min(buffer_.find('\r', begin), buffer_.size());
    for (std::size_t at = kept; at < buffer_.size();) {
      at += buffer_[at + 1] == '\n' ? 1 : 0;
      buffer_[at] = '\n';
      const std::size_t run = std::min(buffer_.find('\r', at), buffer_.size()) - at;
      std::string::traits_type::move(&buffer_[kept], &buffer_[at], run);
      kept += run;
      at += run;
    }
    buffer_.resize(kept);
  }

  bool refill() {
    constexpr std::size_t chunk = 1 << 16;
    if (input_->eof()) {
      return false;
    }
    if (!keeping_) {
      buffer_.erase(0, std::exchange(position_, 0));
    }
    const std::size_t old_size = buffer_.size();
    buffer_.resize(old_size + chunk);
    input_->read(&buffer_[old_size], chunk);
    buffer_.resize(old_size + static_cast<std::size_t>(input_->gcount()));
    if (input_->fail() && !input_->eof()) {
      fail_at(number_ + 1, "the file could not be read");
    }
    if (buffer_.find('\0', old_size) != std::string::npos) {
      detail::fail(name_,
                   ": the file holds zero bytes, so it is UTF-16 or binary (a workbook, an array "
                   "or an archive); save it as UTF-8 text, such as \"CSV UTF-8\"");
    }
    if (buffer_.size() == old_size) {
      return false;
    }
    unify_line_ends(old_size);
    return true;
  }

  std::istream* input_;
  std::string name_;
  std::int64_t last_;
  std::string buffer_;
  std::size_t position_ = 0;
  std::string_view text_;
  std::int64_t number_ = 0;
  bool keeping_ = false;
};

}  // namespace ergodic::detail
