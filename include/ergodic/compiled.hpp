#pragma once

#include <ergodic/average/perron_root.hpp>
#include <ergodic/average/rate_function.hpp>
#include <ergodic/bounds/perron.hpp>
#include <ergodic/bounds/sharp.hpp>
#include <ergodic/chain/pseudo_spectral_gap.hpp>

/// \cond
// The templates that take longest to compile, for `double`. `ergodic.hpp` includes this file where
// ERGODIC_COMPILED is defined, and the program then takes them from compiled.cpp.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is keywords.
#define ERGODIC_COSTLY_TEMPLATES(TEMPLATE)                                                     \
  TEMPLATE const Structure& structure(const ChainData<double>&);                               \
  TEMPLATE const Balance<double>& balance(const ChainData<double>&);                           \
  TEMPLATE Index period(const ChainData<double>&);                                             \
  TEMPLATE RecurrentPart<double> recurrent_part(const ChainData<double>&, const char*);        \
  TEMPLATE const StationaryLaw<double>& stationary_law(const ChainData<double>&);              \
  TEMPLATE PoissonSolution<double> find_poisson_solution(const ChainData<double>&,             \
                                                         const Vector<double>&, Index);        \
  TEMPLATE Enclosure<double> spectral_gap(const ChainData<double>&, const GapOptions&);        \
  TEMPLATE Enclosure<double> absolute_gap(const ChainData<double>&, const GapOptions&);        \
  TEMPLATE Enclosure<double> singular_gap(const ChainData<double>&, const GapOptions&);        \
  TEMPLATE Enclosure<double> pseudo_spectral_gap(const ChainData<double>&, const GapOptions&); \
  TEMPLATE const Moments<double>& moments(const AverageData<double>&);                         \
  TEMPLATE double asymptotic_variance(const AverageData<double>&);                             \
  TEMPLATE const TiltGrid<double>& tilt_grid(const AverageData<double>&);                      \
  TEMPLATE Enclosure<double> log_perron_root(const AverageData<double>&, const double&);       \
  TEMPLATE std::vector<Enclosure<double>> log_perron_roots(const AverageData<double>&,         \
                                                           const std::vector<double>&);        \
  TEMPLATE double rate_function(const AverageData<double>&, const double&);                    \
  TEMPLATE const char* perron_obstacle(const AverageData<double>&, PerronForm);                \
  TEMPLATE double log_perron_bound(const AverageData<double>&, PerronForm, const double&,      \
                                   const double&, int);                                        \
  TEMPLATE const ReachedPart<double>& reached_part(const AverageData<double>&);                \
  TEMPLATE LengthEnds<double> length_ends(const AverageData<double>&,                          \
                                          const std::vector<Reaching<double>>&, const double&, \
                                          const SharpOptions&, bool);                          \
  TEMPLATE Enclosure<double> log_event_ends(const AverageData<double>&, const double&,         \
                                            const std::vector<Reaching<double>>&,              \
                                            const SharpOptions&, bool);                        \
  TEMPLATE double sharp_half_width(const AverageData<double>&, const double&,                  \
                                   const std::vector<Reaching<double>>&, const double&,        \
                                   const SharpOptions&);
// NOLINTEND(bugprone-macro-parentheses)

namespace ergodic::detail {
ERGODIC_COSTLY_TEMPLATES(extern template)
}  // namespace ergodic::detail
/// \endcond
