// ergodic-report: how far a Markov chain's time average can stray, and how long it must run.
#include <cmath>
#include <iostream>
#include <new>

#include "sections.hpp"
#include "text.hpp"

namespace report {
namespace {

Choices choices_of(const Model& model, const Options& options) {
  const States& states = model.states;
  Choices choices;
  choices.f = chosen_function(states, options);
  if (model.observed && choices.f.values.size() == 0) {
    // Any other state would be a choice made from the data, which the intervals do not allow.
    choices.f = share_of_time(states, model.observed->first_state);
    choices.f.text += " (default; see --f)";
  }
  const std::vector<std::string>& sets = states.sets.names;
  if (!options.closed_class.empty()) {
    choices.class_of = state_named(states, options.closed_class, "--class");
  }
  if (options.start == "stationary") {
    choices.stationary_start = true;
  } else if (!options.start.empty()) {
    choices.start = chosen_start(states, options.start);
  } else if (!choices.class_of && std::count(sets.begin(), sets.end(), "init") > 0 &&
             states.sets.indicator("init").sum() > 0) {
    choices.start = chosen_start(states, "init");
    choices.start.text += " (default: the label init)";
  }
  return choices;
}

void run(const Options& options) {
  Page page;
  const bool trajectory =
      options.trajectory || (!options.matrix && shape_of(options) == Shape::one_column);
  const Model model = trajectory ? trajectory_model(options, page) : matrix_model(options);
  const Choices choices = choices_of(model, options);
  const std::optional<double> length = options.question.length;
  if (model.time == Time::discrete && length &&
      (*length != std::floor(*length) || *length > 9e18)) {
    fail("--length is ", *length, ", but in discrete time it must be a whole number up to 9e18");
  }

  page.heading("The input");
  page.field("Source", model.source);
  for (const std::string& note : model.notes) {
    page.field("Note", with_flags(note));
  }
  for (const std::string& note : choices.f.notes) {
    page.field("Note", options.f_file + ": " + note);
  }
  if (model.observed) {
    print_evidence(model, choices.f, options, page);
    if (model.matrix.size() == 0) {
      fail("no chain can be fitted while a state is never left (",
           model.states.names(model.observed->counts.never_left()),
           "); choose --zero-rows absorbing or --zero-rows uniform");
    }
  }
  print_analysis(model, choices, options, page);
}

int refuse(const std::string& cause) {
  std::cerr << "ergodic-report: " << printable(cause) << '\n';
  return 1;
}

}  // namespace
}  // namespace report

int main(int count, char** words) {
  try {
    const report::Options options = report::parse_options({words + 1, words + count});
    if (options.help) {
      std::cout << report::help_text();
    } else {
      report::run(options);
    }
    return std::cout.flush() ? 0 : report::refuse("the report could not be written");
  } catch (const std::bad_alloc&) {
    return report::refuse("there is not enough memory for this input");
  } catch (const std::exception& error) {
    return report::refuse(report::with_flags(error.what()));
  }
}
