#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <ergodic/io/lines.hpp>
#include <ergodic/io/number.hpp>

namespace ergodic::detail {

/// Converts the numbers of a table, and works out on the way whether its decimal mark is a point or
/// a comma. The first mark seen is taken for it, and a table that has both is refused, so no number
/// is read twice.
class NumberReader {
 public:
  NumberReader(const Lines& lines, std::optional<char> stated, char separator)
      : lines_(&lines), stated_(stated), separator_(separator) {
    if (stated && *stated != '.' && *stated != ',') {
      fail("decimal_mark is ", excerpt(std::string(1, *stated)), "; it must be a point or a comma");
    }
  }

  /// The number in a cell, if it holds one. It stands only once `finish` has passed.
  [[nodiscard]] std::optional<PrintedNumber> read(std::string_view cell, std::int64_t line) {
    const char mark = decimal_mark();
    std::optional<PrintedNumber> number = parse_number(cell, {mark, stated_.has_value()});
    const bool nothing_new =
        number && (sighting(mark).certainly_decimal || cell.find(mark) == std::string_view::npos);
    if (!stated_ && !nothing_new) {
      number = read_marks(cell, line);
    }
    return number;
  }

  /// Refuses a table in which every mark could split thousands. Where commas or blanks part the
  /// cells, a point is always a decimal point.
  void finish() const {
    const Sighting& seen = comma_.line != 0 ? comma_ : point_;
    const bool may_group = comma_.line != 0 || separator_ == ';' || separator_ == '\t';
    if (seen.line != 0 && may_group && !seen.certainly_decimal) {
      lines_->fail_at(seen.line, excerpt(seen.example),
                      " may be a decimal or a number of thousands", way_out);
    }
  }

 private:
  static constexpr const char* way_out =
      "; set {.decimal_mark = '.'} or {.decimal_mark = ','}, and the other mark splits thousands";

  struct Sighting {
    std::int64_t line = 0;
    std::string example;
    bool certainly_decimal = false;
  };

  [[nodiscard]] char decimal_mark() const { return stated_.value_or(comma_.line != 0 ? ',' : '.'); }
  [[nodiscard]] Sighting& sighting(char mark) { return mark == '.' ? point_ : comma_; }

  std::optional<PrintedNumber> read_marks(std::string_view cell, std::int64_t line) {
    bool grouped = false;
    for (const char mark : {'.', ','}) {
      const bool grouping = groups_thousands(cell, mark);
      grouped = grouped || grouping;
      if (grouping ||
          (cell.find(mark) != std::string_view::npos && parse_number(cell, {mark, true}))) {
        Sighting& seen = sighting(mark);
        if (seen.line == 0) {
          seen = {line, std::string(cell)};
        }
        seen.certainly_decimal = seen.certainly_decimal || !grouping;
      }
    }
    if (point_.line != 0 && comma_.line != 0) {
      lines_->fail_at(comma_.line, excerpt(comma_.example), " has a comma, but ",
                      excerpt(point_.example), " in line ", point_.line, " has a point", way_out);
    }
    const std::optional<PrintedNumber> number = parse_number(cell, {decimal_mark(), true});
    if (!number && grouped) {
      finish();  // Names the cause for 1,234,567.
    }
    return number;
  }

  const Lines* lines_;
  std::optional<char> stated_;
  char separator_;
  Sighting point_;
  Sighting comma_;
};

}  // namespace ergodic::detail
