#pragma once

#include <span>

#include <ergodic/linalg/exponentials.hpp>

namespace ergodic {

/// Replaces each value by its exponential, to a relative error of 1e-15, with the processor's
/// vector instructions whatever the compiler's flags. A result under 3.2e-308 may become 0.
/// It suits a particle model's `log_potentials`.
inline void exponentiate(std::span<double> values) {
  detail::exponentials(values.data(), values.data(), std::ssize(values), detail::Origin::zero);
}

}  // namespace ergodic
