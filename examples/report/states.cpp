// Names states, and reads the user's functions and laws on them.
#include "states.hpp"

#include <ergodic/io/names.hpp>

#include "text.hpp"

namespace report {
namespace {

constexpr Index most_named = 8;

std::optional<Index> find_state(const States& states, const std::string& name) {
  if (states.labels.empty()) {
    const std::optional<std::int64_t> state = ergodic::detail::parse_whole(name);
    return state && *state < states.count ? std::optional<Index>(*state) : std::nullopt;
  }
  const auto found = std::find(states.labels.begin(), states.labels.end(), name);
  return found == states.labels.end() ? std::nullopt
                                      : std::optional<Index>(found - states.labels.begin());
}

bool is_set(const States& states, const std::string& name) {
  return std::count(states.sets.names.begin(), states.sets.names.end(), name) > 0;
}

Eigen::VectorXd indicator_of(const States& states, const std::string& name,
                             const std::string& flag) {
  return is_set(states, name)
             ? states.sets.indicator(name)
             : Eigen::VectorXd::Unit(states.count, state_named(states, name, flag));
}

void check_count(const States& states, Index count, const std::string& source) {
  if (count != states.count) {
    fail(source, " has ", counted(count, "value"), " for ", counted(states.count, "state"),
         "; give one for each, in order, or name the states");
  }
}

/// A state or a set; "name=value,..."; or a value for each state.
Eigen::VectorXd typed_values(const States& states, const std::string& spec,
                             const std::string& flag) {
  const std::vector<std::string> items = split_list(spec);
  const bool named = spec.find('=') != std::string::npos;
  if (find_state(states, spec) || (items.size() == 1 && !named)) {
    return indicator_of(states, spec, flag);
  }
  const auto value_of = [&](const std::string& text) {
    const std::optional<double> value = number_in(text);
    if (!value) {
      fail(flag, ": ", excerpt(text), " is not a number; write values like 0,1,2.5 or dry=0,wet=1");
    }
    return *value;
  };
  Eigen::VectorXd values = Eigen::VectorXd::Zero(states.count);
  if (!named) {
    check_count(states, std::ssize(items), flag);
    std::transform(items.begin(), items.end(), values.begin(), value_of);
    return values;
  }
  Eigen::VectorXd covered = values;
  for (const std::string& item : items) {
    const std::size_t equals = item.rfind('=');
    if (equals == std::string::npos) {
      fail(flag, ": ", excerpt(item), " has no value; write each item as name=value");
    }
    const std::string name(ergodic::detail::trimmed(std::string_view(item).substr(0, equals)));
    const Eigen::VectorXd members = indicator_of(states, name, flag);
    covered += members;
    if (covered.maxCoeff() > 1) {
      fail(flag, ": ", excerpt(name), " gives a second value to a state; give each state one");
    }
    values += value_of(item.substr(equals + 1)) * members;
  }
  return values;
}

Described function_in_file(const States& states, const Options& options) {
  ergodic::ValuesFile file;
  try {
    file = ergodic::read_values(options.f_file, options.f_reading);
  } catch (const ergodic::InvalidInput& error) {
    fail(with_flags(error.what(), "f-"));
  }
  check_count(states, file.values.size(), options.f_file);
  if (file.labels.empty() || (states.labels.empty() && ergodic::detail::counts_up(file.labels))) {
    return {file.values, listed(states, file.values), file.notes};
  }
  const ergodic::detail::Names names(file.labels);
  Eigen::VectorXd values(states.count);
  for (Index x = 0; x < states.count; ++x) {
    const std::optional<std::int64_t> place = names.find(states.label(x));
    if (!place) {
      fail(options.f_file, ": no value is named for state ", states.name(x),
           "; the names there are ", ergodic::detail::some_of(file.labels));
    }
    values[x] = file.values[*place];
  }
  return {values, listed(states, values), file.notes};
}

}  // namespace

std::string States::name(Index state) const {
  return labels.empty() ? label(state) : excerpt(label(state));
}

std::string States::names(const std::vector<Index>& states) const {
  std::vector<std::string> first;
  for (std::size_t k = 0; k < states.size() && std::ssize(first) < most_named; ++k) {
    first.push_back(name(states[k]));
  }
  return joined(first, ", ") + (first.size() < states.size() ? ", ..." : "");
}

std::string listed(const States& states, const Eigen::VectorXd& values) {
  std::vector<std::string> items;
  const bool all = values.size() <= most_named;
  for (Index x = 0; x < values.size() && std::ssize(items) < most_named; ++x) {
    if (all || values[x] != 0) {
      items.push_back(number(values[x]) + " at " + states.name(x));
    }
  }
  const bool more = (values.array() != 0).count() > most_named;
  return joined(items, ", ") + (all ? "" : more ? ", ..." : items.empty() ? "0" : ", 0 elsewhere");
}

Index state_named(const States& states, const std::string& name, const std::string& flag) {
  const std::optional<Index> state = find_state(states, name);
  if (!state) {
    using ergodic::detail::some_of;
    fail(flag, ": there is no state ", excerpt(name), "; the states are ",
         states.labels.empty() ? message("0 to ", states.count - 1) : some_of(states.labels),
         states.sets.names.empty() ? "" : ", and the labels " + some_of(states.sets.names));
  }
  return *state;
}

Described share_of_time(const States& states, Index state) {
  return {Eigen::VectorXd::Unit(states.count, state),
          "the share of time in state " + states.name(state)};
}

Described chosen_function(const States& states, const Options& options) {
  if (options.file.empty() && options.f.empty() && options.f_file.empty()) {
    return {Eigen::Vector3d(0, 1, 1), "the share of wet days (default; --f 0,1,1)"};
  }
  if (!options.f_file.empty()) {
    return function_in_file(states, options);
  }
  if (options.f.empty()) {
    return {};
  }
  if (is_set(states, options.f)) {
    const Eigen::VectorXd values = states.sets.indicator(options.f);
    return {values, "the share of time in " + excerpt(options.f) + " (" +
                        counted(values.sum(), "state") + ")"};
  }
  if (const std::optional<Index> state = find_state(states, options.f)) {
    return share_of_time(states, *state);
  }
  const Eigen::VectorXd values = typed_values(states, options.f, "--f");
  return {values, listed(states, values)};
}

Described chosen_start(const States& states, const std::string& spec) {
  const Eigen::VectorXd weights = typed_values(states, spec, "--start");
  if (weights.minCoeff() < 0 || !(weights.sum() > 0) || !std::isfinite(weights.sum())) {
    fail("--start: the weights must not be negative, and must have a finite sum above 0");
  }
  const Eigen::VectorXd law = weights / weights.sum();
  Index state = 0;
  const bool point = law.maxCoeff(&state) == 1 && (law.array() > 0).count() == 1;
  return {law, point ? "state " + states.name(state) : "the law " + listed(states, law)};
}

}  // namespace report
