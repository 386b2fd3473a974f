// The table of bounds, and the checks under it.
#include <algorithm>
#include <cmath>
#include <limits>

#include "subject.hpp"
#include "text.hpp"

namespace report {
namespace {

class AnswerTable {
 public:
  AnswerTable(const Subject& subject, const Question& question, bool risk_given, Page& page)
      : subject_(subject), question_(question), page_(page) {
    if (question.length) {
      asks_.push_back(question.has_threshold() ? Ask::tail : Ask::half_width);
    }
    if (question.has_threshold() && (risk_given || !question.length)) {
      asks_.push_back(Ask::sample_size);
    }
  }

  /// One method's answers. The first is the one asked for, and orders the table.
  struct Row {
    std::string name;
    std::vector<Outcome> outcomes;

    /// Why there is no answer, without the method's own name.
    [[nodiscard]] std::string cause() const {
      const std::string& reason = outcomes.front().reason;
      return reason.substr(reason.starts_with(name) ? name.size() : 0);
    }

    [[nodiscard]] double rank() const {
      const std::optional<Answer>& first = outcomes.front().answer;
      return first ? std::min(first->value, std::numeric_limits<double>::max()) : HUGE_VAL;
    }
  };

  /// What Tightest, the `lead`, got through this very method is not computed again.
  [[nodiscard]] Row ask(const Method& method, std::optional<double> seconds,
                        const Row* lead = nullptr) const {
    Row row{method.name, {}};
    for (const Ask asked : asks_) {
      const std::optional<Answer> known =
          lead != nullptr ? lead->outcomes[row.outcomes.size()].answer : std::nullopt;
      // A two-sided tail may take one side from each of two bounds.
      if (known && known->through == method.name &&
          (asked != Ask::tail || question_.side != ergodic::Side::both)) {
        row.outcomes.push_back({Answer{known->value}, ""});
        continue;
      }

      const bool hopeless = !row.outcomes.empty() && !row.outcomes.front().answer;
      row.outcomes.push_back(
          hopeless ? row.outcomes.front()
                   : attempt([&] { return method.answer(asked, question_); }, seconds, page_));
    }
    return row;
  }

  [[nodiscard]] std::vector<std::string> headings() const {
    std::vector<std::string> cells{"Bound"};
    for (const Ask asked : asks_) {
      cells.emplace_back(asked == Ask::tail         ? "Chance at most"
                         : asked == Ask::half_width ? "Half-width"
                         : subject_.discrete        ? "Steps needed"
                                                    : "Time needed");
    }
    cells.emplace_back();
    return cells;
  }

  [[nodiscard]] std::vector<std::string> cells(const Row& row, const std::string& remark) const {
    std::vector<std::string> line{row.name};
    for (std::size_t k = 0; k < asks_.size(); ++k) {
      const std::optional<Answer>& answer = row.outcomes[k].answer;
      line.push_back(answer ? shown(asks_[k], answer->value) : "-");
    }
    const Outcome& first = row.outcomes.front();
    line.push_back(!first.answer                   ? first.reason
                   : first.answer->through.empty() ? remark
                                                   : "through " + first.answer->through);
    return line;
  }

  [[nodiscard]] std::string shown(Ask asked, double value) const {
    return asked == Ask::sample_size && subject_.discrete ? whole(std::ceil(value), Round::up)
                                                          : number(value, 6, Round::up);
  }

 private:
  const Subject& subject_;
  const Question& question_;
  Page& page_;
  std::vector<Ask> asks_;
};

std::string span_of(const Subject& subject, double length, Round round = Round::nearest) {
  return subject.discrete ? whole(length, round) + (length == 1 ? " step" : " steps")
                          : "a time of " + number(length, round == Round::nearest ? 15 : 6, round);
}

/// The question with the best answer filled in. A half-width is taken as printed: the bound's own
/// may lie within rounding of a value that the average takes, which the checks would count as a
/// miss.
Question settled_by(Question question, double best) {
  if (!question.length) {
    question.length = best > 0 ? best : 1;
  } else if (!question.has_threshold()) {
    question.deviation = number_in(number(best, 6, Round::up)).value_or(best);
  }
  return question;
}

std::string conclusion(const Subject& subject, const Question& asked, double best) {
  const std::string risk = exact_text(asked.risk);
  if (!asked.length) {
    return message("With ", span_of(subject, best, Round::up), " or more, the chance that ",
                   miss_in_words(asked), " is at most ", risk, ".");
  }
  return message("With ", span_of(subject, *asked.length), ", the chance that ",
                 miss_in_words(settled_by(asked, best)), " is at most ",
                 asked.has_threshold() ? number(best, 6, Round::up) : risk, ".");
}

void print_room_left(const Subject& subject, const Question& asked, const Question& settled,
                     const Options& options, Page& page) {
  const auto print = [&](const std::string& name, const std::function<std::string()>& text) {
    print_attempt(name, text, 2 * options.patience, page);
  };
  if (!asked.length) {
    print("Too short", [&]() -> std::string {
      const double length = subject.too_short(asked);
      return length > 0 ? "with " + span_of(subject, length, Round::down) +
                              " the true chance is above the risk, so no method can promise that"
                        : "no such length was found";
    });
  }
  print("True chance", [&] {
    return "in " + interval(subject.true_tail(settled)) + " with " +
           span_of(subject, *settled.length, asked.length ? Round::nearest : Round::up);
  });
}

std::string simulation(const Subject& subject, const Question& settled, const Options& options) {
  if (options.replicas == 0) {
    return "not asked for";
  }
  constexpr double budget = 1e8;
  const double moves = options.replicas ? 1 : std::max(1.0, subject.moves(*settled.length));
  const std::int64_t replicas =
      options.replicas.value_or(static_cast<std::int64_t>(std::min(1e4, budget / moves)));
  if (!options.replicas && replicas < 100) {
    return "skipped, since a path takes about " + number(moves, 2) +
           " moves; --replicas N runs it anyway";
  }
  const ergodic::Enclosure<double> share = subject.simulate(settled, replicas);
  return message(whole(share.value * static_cast<double>(replicas)), " of ",
                 counted(replicas, "path"), " missed (seed ", options.seed, "), a chance in ",
                 interval(share, 3), " at 99.9%");
}

}  // namespace

std::string miss_in_words(const Question& question) {
  using ergodic::Side;
  if (question.level) {
    return "the average is at " + exact_text(*question.level) +
           (question.side == Side::both    ? " or beyond"
            : question.side == Side::upper ? " or above"
                                           : " or below");
  }
  return "the average is " + exact_text(question.deviation.value()) + " or more " +
         (question.side == Side::both    ? "from"
          : question.side == Side::upper ? "above"
                                         : "below") +
         " its mean";
}

Outcome attempt(const std::function<Answer()>& compute, std::optional<double> seconds, Page& page) {
  Outcome outcome;
  const double began = processor_seconds();
  page.limit_time(seconds);
  try {
    outcome.answer = compute();
  } catch (const ergodic::Cancelled&) {
    outcome.reason = message("given up after ", seconds.value_or(0), " s; see --patience");
    outcome.out_of_time = true;
  } catch (const ergodic::NotApplicable& error) {
    outcome.reason = with_flags(error.what());
  } catch (const ergodic::NotConverged& error) {
    outcome.reason = error.what();
  } catch (const ergodic::InvalidInput& error) {  // The question is sound, so this is a size limit.
    outcome.reason = with_flags(error.what());
  }
  page.limit_time(std::nullopt);
  outcome.seconds = processor_seconds() - began;
  return outcome;
}

void print_attempt(const std::string& name, const std::function<std::string()>& text,
                   std::optional<double> seconds, Page& page) {
  const Outcome outcome = attempt([&] { return Answer{0, text()}; }, seconds, page);
  page.field(name, outcome.answer ? outcome.answer->through : outcome.reason);
}

Question print_answers(const Subject& subject, const Question& question, const Options& options,
                       Page& page) {
  const AnswerTable table(subject, question, options.given.contains("risk"), page);
  std::vector<AnswerTable::Row> rows{table.ask(subject.bounds.front(), std::nullopt)};
  const Outcome lead = rows.front().outcomes.front();
  if (lead.answer) {
    page.heading(conclusion(subject, question, rows.front().rank()));
  }
  for (std::size_t k = 1; k < subject.bounds.size(); ++k) {
    page.show({subject.bounds[k].name,
               static_cast<double>(k) / static_cast<double>(subject.bounds.size())});
    rows.push_back(table.ask(subject.bounds[k], options.patience, &rows.front()));
  }
  std::stable_sort(rows.begin() + 1, rows.end(),
                   [](const auto& a, const auto& b) { return a.rank() < b.rank(); });

  // Where a rare state is very slow to leave, a closed form may answer and Tightest not.
  const double best = rows[lead.answer ? 0 : 1].rank();
  if (!lead.answer) {
    if (!rows[1].outcomes.front().answer) {
      fail<ergodic::NotApplicable>(lead.reason);
    }
    page.heading(conclusion(subject, question, best));
  }

  std::vector<std::vector<std::string>> lines{table.headings()};
  for (std::size_t k = 0; k < rows.size(); ++k) {
    lines.push_back(table.cells(rows[k], ""));
    if (k > 0 && !rows[k].cause().empty() && rows[k].cause() == rows[k - 1].cause()) {
      lines.back().back() = "likewise";
    }
  }
  if (subject.normal) {
    lines.push_back(table.cells(table.ask(*subject.normal, std::nullopt), "NO GUARANTEE"));
  }

  page.table(lines);

  const Question settled = settled_by(question, best);
  if (!question.has_threshold() && best <= std::numeric_limits<double>::min()) {
    page.heading("The average cannot stray, so there is nothing to check.");
    return settled;
  }
  page.heading("Checks");
  // Each of these checks costs at least what Tightest did, so past the limit it could only be given
  // up.
  if (lead.seconds > 2 * options.patience) {
    page.field("True chance", "skipped, since it is slow here; --patience " +
                                  number(std::ceil(2 * lead.seconds)) + " should allow it");
  } else {
    print_room_left(subject, question, settled, options, page);
  }
  print_attempt(
      "Simulated", [&] { return simulation(subject, settled, options); }, std::nullopt, page);
  return settled;
}

}  // namespace report
