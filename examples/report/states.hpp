#pragma once

#include <string>

#include <Eigen/Core>

#include "model.hpp"

namespace report {

/// A number for each state, and the same in words.
struct Described {
  Eigen::VectorXd values;
  std::string text;
  std::vector<std::string> notes{};  ///< What was left out of its file.
};

/// The first few values, each with its state.
std::string listed(const States& states, const Eigen::VectorXd& values);

/// The state with this label, or else this number. `flag` is for the message.
Index state_named(const States& states, const std::string& name, const std::string& flag);

/// The function that is 1 at one state.
Described share_of_time(const States& states, Index state);

/// The function that the options give, or no values.
Described chosen_function(const States& states, const Options& options);

/// The law of X_0 that `spec` gives.
Described chosen_start(const States& states, const std::string& spec);

}  // namespace report
