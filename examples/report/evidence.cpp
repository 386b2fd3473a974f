// What a trajectory proves by itself, with no fitted chain.
#include <cmath>

#include <ergodic/inference/gap_interval.hpp>
#include <ergodic/inference/mean_interval.hpp>

#include "sections.hpp"
#include "subject.hpp"
#include "text.hpp"

namespace report {
namespace {

void print_counts(const Model& model, const std::vector<ergodic::PathInterval<double>>& shares,
                  Page& page) {
  const States& states = model.states;
  std::vector<std::vector<std::string>> rows{{"Moves from, to"}};
  for (Index x = 0; x < states.count; ++x) {
    rows.front().push_back(states.name(x));
    rows.push_back({states.name(x)});
    for (Index y = 0; y < states.count; ++y) {
      rows.back().push_back(whole(static_cast<double>(model.observed->counts.count(x, y))));
    }
    rows.back().push_back(interval(shares[static_cast<std::size_t>(x)], 4));
  }
  rows.front().emplace_back("Long-run share (all hold together)");
  page.table(rows);
}

/// The moves after which the mean's interval would have this width, if their frequencies held.
std::string forecast(const ergodic::TransitionCounts& counts, const Eigen::VectorXd& f,
                     const ergodic::IntervalOptions& risk, double width, Page& page) {
  const ergodic::SparseRows<double> seen = counts.matrix();
  const auto too_wide = [&](double times) {
    if (!page.show({"forecast", 0})) {
      throw ergodic::Cancelled("forecast");
    }
    ergodic::TransitionCounts longer(counts.states(), {.infer_states = counts.states_inferred()});
    for (Index x = 0; x < seen.rows(); ++x) {
      for (ergodic::SparseRows<double>::InnerIterator it(seen, x); it; ++it) {
        longer.add(x, it.col(), std::llround(times * it.value()));
      }
    }
    return mean_interval(longer, f, risk).width() > width;
  };
  double times = 4;
  for (; too_wide(times); times *= 4) {
    if (times > 1e4) {
      return "not even with 10,000 times the data";
    }
  }
  for (const int root : {1, 2, 4, 8, 16}) {
    const double fewer = times / std::pow(2.0, 1.0 / root);
    times = too_wide(fewer) ? times : fewer;
  }
  return message("an interval for the mean, with about ",
                 times < 100 ? number(times, 2) : whole(times),
                 " times the data in all, if the moves keep their frequencies");
}

}  // namespace

void print_evidence(const Model& model, const Described& f, const Options& options, Page& page) {
  const ergodic::TransitionCounts& counts = model.observed->counts;
  const ergodic::IntervalOptions risk{.risk = options.question.risk};
  page.heading("Guaranteed from the data, each at risk " + exact_text(risk.risk) +
               (options.given.contains("risk") ? "" : " (default)"));
  page.field("Provided that",
             message("the path comes from one Markov chain, and f was chosen before seeing it",
                     counts.states_inferred() ? "; conditional on there being no states but the " +
                                                    whole(static_cast<double>(counts.states())) +
                                                    " seen (declare them with --states)"
                                              : ""));
  page.field("Function", f.text);
  const ergodic::PathInterval<double> mean = mean_interval(counts, f.values, risk);
  page.field("Long-run mean", "in " + interval(mean));
  print_attempt(
      "Spectral gap",
      [&] { return "in " + interval(gap_interval(counts, risk)) + ", if the chain is reversible"; },
      std::nullopt, page);
  if (const std::vector<Index> stuck = counts.never_left(); !stuck.empty()) {
    page.field("Never left", model.states.names(stuck) + ", so the data cannot narrow the mean");
  }
  if (counts.states() <= 8) {
    print_counts(model, stationary_intervals(counts, risk), page);
  }
  if (counts.never_left().empty() && f.values.minCoeff() < f.values.maxCoeff()) {
    page.heading("A forecast, with no guarantee");
    print_attempt(
        "Half as wide", [&] { return forecast(counts, f.values, risk, mean.width() / 2, page); },
        2 * options.patience, page);
  }
}

}  // namespace report
