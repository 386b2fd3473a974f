#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <istream>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <Eigen/Core>

#include <ergodic/io/column.hpp>

namespace ergodic {

/// What an empty line, an empty cell or "NA" in a trajectory means.
enum class Gaps {
  refuse,  ///< It is not known, so the file is refused.
  skip,    ///< Nothing: the states on both sides of it follow each other.
  split,   ///< An observation is missing, or a path ends: a new path starts after it.
};

/// Settles what a trajectory file leaves open. A refusal names the option that it needs.
struct TrajectoryOptions {
  std::string column{};  ///< A heading, or a number counted from 1.
  /// Every possible state, in the order that numbers them. If empty, states are numbered as they
  /// first come.
  std::vector<std::string> states{};
  Gaps gaps = Gaps::refuse;                       ///< What a missing state means.
  bool paths_in_rows = false;                     ///< Each line is a whole path, of any length.
  std::int64_t first_line = 1;                    ///< Lines before this one are skipped.
  std::int64_t last_line = detail::no_last_line;  ///< Lines after this one are skipped.
  std::optional<char> separator{};      ///< What stands between cells; ' ' is any run of blanks.
  std::optional<bool> header{};         ///< Whether the first row is headings.
  std::int64_t max_states = 1'000'000;  ///< A file with more different states is refused.
};

/// What `read_trajectory` found.
struct TrajectoryFile {
  std::vector<std::string> labels;  ///< The name of each state.
  std::int64_t length = 0;          ///< The states read, in all paths together.
  std::int64_t paths = 0;           ///< How many paths there were.
  std::vector<std::string> notes;   ///< Each thing the reader left out, in words.
};

namespace detail {

/// Remembers the state that a line of up to eight bytes stood for, since a long file of codes
/// repeats a few lines. Each line has one slot, and a newer line takes it over.
class ShortLines {
 public:
  [[nodiscard]] std::optional<std::int64_t> find(std::string_view line) const {
    const std::uint64_t key = key_of(line);
    const Slot& slot = slots_[place_of(key)];
    return key != 0 && slot.key == key ? std::optional(slot.state) : std::nullopt;
  }

  void add(std::string_view line, std::int64_t state) {
    const std::uint64_t key = key_of(line);
    slots_[place_of(key)] = {key, state};
  }

 private:
  static constexpr int bits = 12;

  struct Slot {
    std::uint64_t key = 0;
    std::int64_t state = 0;
  };

  /// The line's bytes, none of which is 0; or 0 for a long line.
  static std::uint64_t key_of(std::string_view line) {
    std::uint64_t key = 0;
    for (const char c : line.size() <= sizeof key ? line : std::string_view()) {
      key = key << 8 | static_cast<unsigned char>(c);
    }
    return key;
  }

  /// Fibonacci hashing.
  static std::size_t place_of(std::uint64_t key) {
    return static_cast<std::size_t>(key * 0x9E3779B97F4A7C15 >> (64 - bits));
  }

  std::vector<Slot> slots_ = std::vector<Slot>(1 << bits);
};

/// Turns the cells of a trajectory into numbered states.
class TrajectoryReader {
 public:
  TrajectoryReader(std::istream& input, const std::string& name, const TrajectoryOptions& options)
      : lines_(input, name, options.first_line, options.last_line),
        options_(&options),
        names_(options.states),
        separator_(options.separator ? *options.separator : find_separator(lines_)) {
    if (names_.size() != std::ssize(options.states)) {
      fail("a name comes twice in states; give each state once");
    }
    const std::int64_t top = lines_.look_ahead([&] {
      Records records(lines_, separator_);
      return records.next() ? records.line() : 0;
    });
    if (top == 0) {
      lines_.fail("the file holds no states");
    }
    if (options.paths_in_rows) {
      place_.first_line = options.header.value_or(false) ? top + 1 : top;
      return;
    }
    std::vector<Record> rows = preview(lines_, separator_);
    if (!options.separator && options.column.empty() && separator_ == ' ' &&
        std::none_of(rows.begin(), rows.end(), has_number)) {
      separator_ = whole_line;  // Names such as "light rain".
      rows = preview(lines_, separator_);
    }
    find_place(rows);
  }

  template <class Visit>
  [[nodiscard]] TrajectoryFile read(Visit& visit) {
    ShortLines known;
    const auto repeats = [&](std::string_view line) {
      const std::optional<std::int64_t> state = known.find(line);
      if (state) {
        enter(*state, visit);
      }
      return state.has_value();
    };
    Records records(lines_, separator_);
    while (records.next(repeats)) {
      if (records.line() < place_.first_line) {
        heading_ = place_.index < records.cells().size() ? records.cells()[place_.index] : "";
        if (file_.notes.size() < 3 && options_->column.empty()) {
          file_.notes.push_back(message("line ", records.line(), ", ", excerpt(records.text()),
                                        ", is taken as a heading"));
        }
      } else if (options_->paths_in_rows) {
        starts_path_ = true;
        for (const std::string_view cell : records.cells()) {
          take(trimmed(cell), visit);
        }
      } else {
        if (records.after_blank() && file_.length > 0) {
          gap(records.line() - 1, records.last_passed() == records.line() - 1
                                      ? "an empty row or a rule"
                                      : "an empty row");
        }
        if (const auto state = take(cell_in(lines_, records.cells(), place_), visit)) {
          known.add(records.text(), *state);
        }
      }
    }
    if (file_.length < 2) {
      lines_.fail(
          "a trajectory needs two states or more, one a line; if a line is a whole path, "
          "set {.paths_in_rows = true}");
    }
    if (may_be_heading_ && visits_to_first_ == 1) {
      lines_.fail_at(place_.first_line, excerpt(names_.list().front()),
                     " comes only here, so it may be a heading or a state; set {.header = true} "
                     "or {.header = false}");
    }
    if (records.last_passed() >= place_.first_line) {
      file_.notes.push_back(
          message("comments and rules among the states are left out, the last in line ",
                  records.last_passed(), "; put a state that looks like one in quotes"));
    }
    file_.labels = names_.list();
    return std::move(file_);
  }

 private:
  void find_place(const std::vector<Record>& rows) {
    const Record first = without_title(rows).front();
    // R and pandas put row numbers, with no heading, before a lone column.
    const bool numbered = first.cells.size() == 2 && first.cells.front().empty();
    if (options_->column.empty() && first.cells.size() > 1 && !numbered) {
      ask_for_column(lines_, first, "; if a line is a whole path, set {.paths_in_rows = true}");
    }
    const std::string column =
        options_->column.empty() ? std::to_string(first.cells.size()) : options_->column;
    const std::optional<bool> header = options_->header || !numbered ? options_->header : true;
    place_ = find_column(lines_, rows, column, header, separator_);
    // A column chosen by its name has shown its heading already.
    if (parse_whole(column) && place_.first_line == first.line && !header) {
      const std::string_view top = label_in(trimmed(first.cells[place_.index]));
      if (options_->states.empty()) {
        may_be_heading_ = !is_numeric(top) && !top.empty();
      } else if (!names_.find(top) && !is_numeric(top)) {
        ++place_.first_line;
      }
    }
  }

  void gap(std::int64_t line, const std::string& what) {
    if (options_->gaps == Gaps::refuse) {
      lines_.fail_at(line, what,
                     " stands for a state; set {.gaps = Gaps::split} if one is "
                     "missing or a new path starts, or {.gaps = Gaps::skip} if nothing is");
    }
    starts_path_ = starts_path_ || options_->gaps == Gaps::split;
  }

  /// Returns the state, or none for a gap.
  template <class Visit>
  std::optional<std::int64_t> take(std::string_view cell, Visit& visit) {
    const std::string_view name = label_in(cell);
    std::optional<std::int64_t> state = names_.find(name);
    if (!state && is_missing(name)) {
      gap(lines_.number(), name.empty() ? "an empty cell" : excerpt(name));
      return std::nullopt;
    }
    state = state ? state : add_state(name);
    enter(*state, visit);
    return state;
  }

  template <class Visit>
  void enter(std::int64_t state, Visit& visit) {
    visits_to_first_ += state == 0 ? 1 : 0;
    file_.paths += starts_path_ ? 1 : 0;
    ++file_.length;
    visit(static_cast<Eigen::Index>(state), std::exchange(starts_path_, false));
  }

  std::int64_t add_state(std::string_view name) {
    if (!options_->states.empty()) {
      lines_.fail(excerpt(name), " is not among the declared states ", some_of(options_->states),
                  "; declare it too, or mend the line");
    }
    if (name == heading_) {
      lines_.fail("the heading ", excerpt(name),
                  " comes again, as when files are joined; put an empty line in its "
                  "place and set {.gaps = Gaps::split}, or declare it in {.states = ...}");
    }
    if (names_.size() >= options_->max_states) {
      lines_.fail(
          "there are more than ", options_->max_states,
          " different states; put measurements into bands first, or raise {.max_states = N}");
    }
    const std::optional<PrintedNumber> number = parse_number(name);
    const std::int64_t alike = spellings_.add(number ? exact_text(number->value) : lowercase(name));
    if (alike != names_.size()) {
      lines_.fail(excerpt(name), " and ", excerpt(names_.list()[alike]),
                  " may be one state; spell them alike, or declare both in {.states = ...}");
    }
    return names_.add(name);
  }

  Lines lines_;
  const TrajectoryOptions* options_;
  Names names_;
  Names spellings_;
  char separator_;
  ColumnPlace place_;
  std::string heading_;
  TrajectoryFile file_;
  bool starts_path_ = true;
  bool may_be_heading_ = false;
  std::int64_t visits_to_first_ = 0;
};

}  // namespace detail

/// Streams a trajectory: calls `visit(state, starts_path)` for each state in turn, in memory that
/// does not grow with the length. `name` stands for the file in messages. Since a fault can lie
/// anywhere, some states may have been visited when `InvalidInput` is thrown.
template <std::invocable<Eigen::Index, bool> Visit>
TrajectoryFile read_trajectory(std::istream& input, const std::string& name, Visit&& visit,
                               const TrajectoryOptions& options = {}) {
  return detail::TrajectoryReader(input, name, options).read(visit);
}

/// Streams the trajectory in a file: one column of labels or codes, or a chosen column of a table.
template <std::invocable<Eigen::Index, bool> Visit>
TrajectoryFile read_trajectory(const std::filesystem::path& path, Visit&& visit,
                               const TrajectoryOptions& options = {}) {
  std::ifstream input = detail::open_file(path);
  return read_trajectory(input, path.string(), visit, options);
}

}  // namespace ergodic
