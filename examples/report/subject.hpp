#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <ergodic/core/enclosure.hpp>

#include "method.hpp"
#include "options.hpp"
#include "page.hpp"

namespace report {

/// A time average, as all that the report can ask about it.
struct Subject {
  bool discrete = true;
  std::string function;  ///< In words.
  std::string start;     ///< In words.
  std::vector<Method> bounds;
  std::optional<Method> normal;  ///< None if there is no single mean.
  std::function<ergodic::Enclosure<double>(const Question&)> true_tail;
  std::function<double(const Question&)> too_short;
  std::function<ergodic::Enclosure<double>(const Question&, std::int64_t replicas)> simulate;
  std::function<double(double length)> moves;  ///< About how many a simulated path makes.
};

/// The event that counts as a miss, in words.
std::string miss_in_words(const Question& question);

/// Prints what each bound answers, and checks the best by simulation. Returns the question with
/// the best answer filled in, so that it has both a length and a threshold.
Question print_answers(const Subject& subject, const Question& question, const Options& options,
                       Page& page);

/// Writes the files that --csv and --svg name, for lengths around that of the question.
void write_curves(const Subject& subject, const Question& question, const Options& options,
                  Page& page);

/// An answer, or why there is none.
struct Outcome {
  std::optional<Answer> answer;
  std::string reason;
  bool out_of_time = false;
  double seconds = 0;  ///< The processor time that it took.
};

/// Runs `compute` for at most `seconds` of processor time, if given.
Outcome attempt(const std::function<Answer()>& compute, std::optional<double> seconds, Page& page);

/// Prints a field with what `text` returns within that time, or with the reason that it did not.
void print_attempt(const std::string& name, const std::function<std::string()>& text,
                   std::optional<double> seconds, Page& page);

}  // namespace report
