#pragma once

#include <cmath>
#include <utility>

#include <ergodic/linalg/exponentials.hpp>
#include <ergodic/linalg/perron/collatz_wielandt.hpp>

namespace ergodic::detail {

/// Jacobi's iteration, which beats Newton's where a chain forgets its state in a few moves. From a
/// plain g and an estimate of the root it looks for the eigenvector g + u, which solves
///
///     rates * u = diagonal * u + excess * g + shift * weight * (g + u).
///
/// The diagonal is that at `root`, the excess is what it has over rates * g / g, and the shift
/// corrects the root. In this form the rounding is relative to u, and a step needs no logarithm.
/// It ends once the error has shrunk by `reduction` or a step gains too little, and gives the
/// change of log g, or an empty vector if g + u is not positive.
template <Real Scalar>
[[nodiscard]] Vector<Scalar> jacobi_steps(const PerronMatrix<Scalar>& matrix,
                                          const LocalGrowth<Scalar>& here, const Scalar& root,
                                          const Scalar& reduction) {
  using std::sqrt;
  const Index n = matrix.size();
  const Vector<Scalar>& g = here.vector();
  // All three are divided by the diagonal, and the source is -excess * g.
  Vector<Scalar> source = root - here.growth().array();
  Vector<Scalar> inverse(n);
  Vector<Scalar> weight(n);
  if (matrix.discrete()) {
    exponentials(source.data(), source.data(), n, Origin::one);
  }
  for (Index x = 0; x < n; ++x) {
    const Scalar total = matrix.discrete() ? Scalar(here.flow()[x] + matrix.stay[x] * g[x]) : g[x];
    const Scalar excess = source[x] * total;
    const Scalar scale = 1 / (here.flow()[x] + excess);
    inverse[x] = g[x] * scale;
    source[x] = -excess * inverse[x];
    weight[x] = (matrix.discrete() ? Scalar(total + excess) : total) * scale;
  }
  Vector<Scalar> u = Vector<Scalar>::Zero(n);
  Vector<Scalar> image = u;
  Scalar shift(0);
  Scalar last(0);
  Scalar left(1);
  // Until it is measured, the gain of a step is taken to be that on random rows of this length.
  Scalar rate = 1 / sqrt(Scalar(4 * matrix.rates.widest_row()));
  for (int step = 0;; ++step) {
    Scalar gain(0);
    Scalar size(0);
    Scalar mass(0);
    over_packs<Scalar>(n, [&, shift]<class Lanes>(Lanes, Index x, Index end) {
      using Pack = typename Lanes::Pack;
      Pack gains{};
      Pack sizes{};
      Pack masses{};
      for (Pack old, next, weighted, a, b; x < end; x += Lanes::count) {
        Lanes::load(old, u.data() + x);
        Lanes::load(a, g.data() + x);
        Lanes::load(weighted, weight.data() + x);
        weighted *= a + old;
        Lanes::load(next, source.data() + x);
        Lanes::load(a, inverse.data() + x);
        Lanes::load(b, image.data() + x);
        next += a * b - shift * weighted;
        Lanes::store(u.data() + x, next);
        gains += next - old;
        sizes += next < old ? Pack(old - next) : Pack(next - old);
        masses += weighted;
      }
      gain += Lanes::sum(gains);
      size += Lanes::sum(sizes);
      mass += Lanes::sum(masses);
    });
    shift += gain / mass;
    if (step > 0) {
      rate = size / last;
      left *= rate;
    }
    if (!(left * rate > reduction && 4 * rate < 3)) {
      break;
    }
    last = size;
    matrix.monitor.report("Perron root", 1 - 1 / (1 + step / 8.0));
    matrix.rates.apply(u, image);
  }
  u.array() /= g.array();
  u.resize(extremes(u).least > -1 && largest_entry(u) < 1'000'000 ? n : 0);
  logarithms(u.data(), u.data(), u.size(), Origin::one);
  return u;
}

}  // namespace ergodic::detail
