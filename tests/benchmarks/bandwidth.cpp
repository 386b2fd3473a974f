// The products that memory limits, against a vectorised sum over as many bytes as their matrix
// holds. The ratio is the share of the bandwidth that a product reaches at that size.

#include <string>

#include <ergodic/chain/chain.hpp>

#include "benchmarks/paired.hpp"
#include "support/chains.hpp"

namespace {

using namespace ergodic;

template <class AnyMatrix>
void compare_with_reading(const std::string& name, const AnyMatrix& P) {
  const Chain chain(P);
  const detail::Operator<double>& rates = chain.data().rates();
  // A sparse entry has an index of half its size, and each product reads and writes a vector.
  const Index words = rates.entries() * (rates.sparse() != nullptr ? 3 : 2) / 2 + 2 * rates.size();
  const Eigen::VectorXd bytes = Eigen::VectorXd::Ones(words);
  const Eigen::VectorXd x = Eigen::VectorXd::Ones(rates.size());
  Eigen::VectorXd y;
  benchmark::compare(
      {.task = "One product, " + name + ", " + std::to_string(words / 125'000) + " MB",
       .peer = "reading as much",
       .target = 0.5},
      [&] {
        rates.apply(x, y);
        return y[0] / chain.data().exit()[0];
      },
      [&] {
        // Several streams at once draw more from memory than one does.
        const auto part = [&](Index k) { return bytes.segment(k * (words / 8), words / 8); };
        return (((part(0) + part(1)) + (part(2) + part(3))) +
                ((part(4) + part(5)) + (part(6) + part(7))))
                   .mean() /
               8;
      });
}

}  // namespace

int main() {
  compare_with_reading("dense 2,000", test::random_dense(2000, false));
  compare_with_reading("Ising 65,536", test::ising_ring(16, 0.5));
  compare_with_reading("grid of 1e6", test::grid(1000));
  compare_with_reading("random graph of 1e6", test::random_graph(1'000'000, 5, false));
  return benchmark::exit_status();
}
