#pragma once

// What kind of chain this is.

#include <algorithm>
#include <functional>
#include <numeric>
#include <string>
#include <vector>

#include <ergodic/chain/absorption.hpp>
#include <ergodic/chain/gap.hpp>
#include <ergodic/chain/stationary.hpp>

#include "sections.hpp"
#include "subject.hpp"
#include "text.hpp"

namespace report {

inline void print_gap(const std::string& name,
                      const std::function<ergodic::Enclosure<double>()>& compute,
                      const Options& options, Page& page) {
  const auto in_words = [&] {
    const ergodic::Enclosure<double> gap = compute();
    std::string text = number(gap.value, 9);
    if (gap.width() > 1e-7 * gap.value) {
      text += ", in " + interval(gap);
    }
    return text + (gap.miss_chance > 0
                       ? " but for a chance of " + number(gap.miss_chance, 2, Round::up)
                       : "");
  };
  print_attempt(name, in_words, 2 * options.patience, page);
}

template <Time time>
void print_chain(const ergodic::BasicChain<double, time>& chain, const States& states,
                 const Options& options, Page& page) {
  const std::vector<ergodic::ClassLaw<double>> laws = stationary_laws(chain);
  Index transient = chain.states();
  for (const ergodic::ClassLaw<double>& law : laws) {
    transient -= std::ssize(law.states);
  }
  std::vector<std::string> kind{counted(chain.states(), "state"),
                                time == Time::discrete ? "discrete time" : "continuous time"};
  kind.push_back(is_irreducible(chain) ? "irreducible"
                                       : "reducible, with " + counted(laws.size(), "closed class") +
                                             " and " + counted(transient, "transient state"));
  if (laws.size() > 1) {
    page.field("Kind", joined(kind, ", "));
    page.field("Gaps", "0, since there are several closed classes");
    return;
  }
  if (transient > 0) {
    page.field("Kind", joined(kind, ", "));
    kind = {counted(laws.front().states.size(), "state") + " (" +
            states.names(laws.front().states) + ")"};
  }
  if (time == Time::discrete) {
    kind.push_back(period(chain) == 1 ? "aperiodic" : message("period ", period(chain)));
  }
  kind.emplace_back(is_reversible(chain) ? "reversible" : "not reversible");
  page.field(transient > 0 ? "Closed class" : "Kind",
             joined(kind, ", ") + (transient > 0 ? "; the gaps are its own" : ""));
  if (chain.states() <= 8) {
    page.field("Stationary law", listed(states, stationary(chain)));
  }
  print_gap(
      "Spectral gap", [&] { return spectral_gap(chain); }, options, page);
  if constexpr (time == Time::discrete) {
    print_gap(
        "Absolute gap", [&] { return absolute_gap(chain); }, options, page);
    print_gap(
        "Multiplicative gap", [&] { return multiplicative_gap(chain); }, options, page);
  }
}

/// The closed classes that the start is likeliest to end in, and the mean of f in each.
template <Time time>
void print_classes(const ergodic::BasicChain<double, time>& chain, const States& states,
                   const Eigen::VectorXd& f, const Eigen::VectorXd& start, Page& page) {
  constexpr std::size_t most_rows = 10;
  const std::vector<ergodic::ClassLaw<double>> laws = stationary_laws(chain);
  const Eigen::VectorXd chances = absorption_probabilities(chain, start);
  std::vector<std::size_t> order(laws.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return chances[a] > chances[b]; });
  std::vector<std::vector<std::string>> rows{
      {"Closed class", "Chance to end there", "Mean of f", "States"}};
  for (std::size_t k = 0; k < std::min(order.size(), most_rows); ++k) {
    const ergodic::ClassLaw<double>& law = laws[order[k]];
    rows.push_back(
        {counted(law.states.size(), "state"), number(chances[static_cast<Index>(order[k])]),
         number(law.probabilities.dot(Eigen::VectorXd(f(law.states)))), states.names(law.states)});
  }
  if (laws.size() > most_rows) {
    rows.push_back({whole(static_cast<double>(laws.size() - most_rows)) + " more", "", "", ""});
  }
  page.table(rows);
}

}  // namespace report
