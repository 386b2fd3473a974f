#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include <ergodic/core/random.hpp>
#include <ergodic/linalg/exponentials.hpp>

#include "support/catch.hpp"

namespace ergodic::test::exponentials_test {

using detail::Origin;
using Map = void (*)(double*, const double*, Index, Origin);

/// The largest relative error in epsilons, on an odd number of points of [low, high] and on as
/// many that crowd towards 0.
template <class Truth>
double worst_error(Map map, Origin origin, double low, double high, const Truth& truth) {
  RandomStream random(3);
  std::vector<double> x{high};
  for (int k = 0; k < 100 * cases(100); ++k) {
    x.push_back(low + (high - low) * random.uniform());
    x.push_back(std::ldexp(x.back(), -static_cast<int>(k % 900 * random.uniform())));
  }
  std::vector<double> y(x.size());
  map(y.data(), x.data(), static_cast<Index>(x.size()), origin);
  long double worst = 0;
  for (std::size_t k = 0; k < x.size(); ++k) {
    const long double exact = truth(static_cast<long double>(x[k]));
    const long double error = y[k] == exact ? 0 : std::abs(y[k] / exact - 1);
    worst = std::isnan(error) ? HUGE_VALL : std::max(worst, error);
  }
  return static_cast<double>(worst) / std::numeric_limits<double>::epsilon();
}

#if defined(__GNUC__)
// What a processor without AVX2 runs.
using Narrow = detail::PackedExponentials<detail::VectorLanes<double, 16>>;
template <auto function>
void narrow_map(double* y, const double* x, Index size, Origin origin) {
  Narrow::map<function>(y, x, size, origin == Origin::one ? 1 : 0);
}
const std::vector<Map> exps{detail::exponentials<double>, narrow_map<Narrow::exponential>};
const std::vector<Map> logs{detail::logarithms<double>, narrow_map<Narrow::logarithm>};
#else
const std::vector<Map> exps{detail::exponentials<double>};
const std::vector<Map> logs{detail::logarithms<double>};
#endif

TEST_CASE("Exponentials of a vector keep their stated error") {
  const auto exp = [](long double x) { return std::exp(x); };
  const auto expm1 = [](long double x) { return std::expm1(x); };
  for (const Map map : exps) {
    for (const double reach : {1.1, 40.0, 700.0}) {
      CAPTURE(reach);
      CHECK(worst_error(map, Origin::zero, -reach, 0, exp) < 2);
      CHECK(worst_error(map, Origin::one, -reach, 0, expm1) < 2);
      CHECK(worst_error(map, Origin::zero, 0, reach, exp) < 3);
      CHECK(worst_error(map, Origin::one, 0, reach, expm1) < 3);
    }
  }
}

TEST_CASE("Logarithms of a vector keep their stated error") {
  const auto log = [](long double x) { return std::log(x); };
  const auto log1p = [](long double x) { return std::log1p(x); };
  for (const Map map : logs) {
    for (const double reach : {1.0, 3.0, 1e17, 1e300}) {
      CAPTURE(reach);
      CHECK(worst_error(map, Origin::zero, reach / 1000, reach, log) < 3);
      CHECK(worst_error(map, Origin::one, -0.999999, reach, log1p) < 3);
    }
    CHECK(worst_error(map, Origin::one, -1 + 1e-15, -1 + 1e-9, log1p) < 3);
  }
}

TEST_CASE("Exponentials and logarithms of a vector keep a NaN and are exact at the origin") {
  std::vector<double> x{0, NAN, 0, 0, NAN};
  for (const Origin origin : {Origin::zero, Origin::one}) {
    detail::exponentials(x.data(), x.data(), 5, origin);
    CHECK(x[0] == (origin == Origin::zero ? 1 : 0));
    detail::logarithms(x.data(), x.data(), 5, origin);
    CHECK((x[0] == 0 && std::isnan(x[1]) && std::isnan(x[4])));
  }
}

}  // namespace ergodic::test::exponentials_test
