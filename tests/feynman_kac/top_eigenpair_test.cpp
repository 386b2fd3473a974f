#include <cmath>

#include <ergodic/feynman_kac/left_eigenpair.hpp>
#include <ergodic/feynman_kac/top_eigenpair.hpp>

#include "support/catch.hpp"
#include "support/matrix_free.hpp"
#include "support/tilting.hpp"

namespace ergodic::test::top_eigenpair_test {

using LongMatrix = Matrix<long double>;
using LongVector = Vector<long double>;

struct Model {
  Eigen::MatrixXd matrix;
  Eigen::VectorXd potential;
  bool discrete;

  /// The weighted matrix, with the obstacles of continuous time deleted.
  [[nodiscard]] LongMatrix weighted() const {
    LongMatrix a = matrix.cast<long double>();
    const LongVector sums = a.rowwise().sum();
    for (Index x = 0; x < a.rows(); ++x) {
      for (Index y = 0; y < a.rows(); ++y) {
        if (discrete) {
          a(x, y) *= std::exp(static_cast<long double>(potential[y])) / sums[x];
        } else if (std::isinf(potential[x] + potential[y])) {
          a(x, y) = 0;
        } else if (x == y) {
          a(x, x) += potential[x] - sums[x];
        }
      }
    }
    return a;
  }
};

/// Often reducible, often with obstacles.
Model random_model(RandomStream& random) {
  const int n = 1 + below(random, 7);
  const double density = random.uniform();
  const double size = std::pow(10.0, 1 - 5 * random.uniform());
  Model model{Eigen::MatrixXd::Zero(n, n), Eigen::VectorXd(n), random.uniform() < 0.6};
  for (int x = 0; x < n; ++x) {
    model.matrix(x, below(random, n)) = 1;
    for (int y = 0; y < n; ++y) {
      model.matrix(x, y) += random.uniform() < density * density ? 0.01 + random.uniform() : 0;
    }
    model.potential[x] = random.uniform() < 0.15 ? -HUGE_VAL : size * (random.uniform() - 0.5);
  }
  model.matrix = normalized(model.matrix);
  return model;
}

LongVector exponentials(const Eigen::VectorXd& logs) {
  return logs.unaryExpr([](double x) { return std::exp(static_cast<long double>(x)); });
}

void check_model(const Model& model, const detail::ChainData<double>& chain) {
  const detail::Weighted<double> weighted(chain, model.potential);
  const LongMatrix a = model.weighted();
  const auto eigenvalue = [&](long double rate) { return model.discrete ? std::exp(rate) : rate; };
  const detail::TopEigenpair<double> right = detail::top_eigenpair(weighted);
  const auto classes = detail::live_classes(weighted);
  if (!classes) {
    CHECK(std::isinf(right.log_value.upper));
    return;
  }
  const detail::Supersolution<double> above =
      detail::ClassRoots<double>(*classes, model.potential).supersolution(0.01);
  const LongVector h = exponentials(above.log_vector);
  const LongVector image = a.lazyProduct(h);
  for (Index x = 0; x < h.size(); ++x) {
    CHECK(std::isfinite(above.log_vector[x]));
    if (model.discrete || !weighted.is_obstacle(x)) {
      CHECK(image[x] <= (eigenvalue(above.log_rate) + 1e-18L) * h[x]);
    }
  }
  if (std::isinf(right.log_value.value)) {
    return;
  }
  // A supersolution bounds every eigenvalue, so an eigenvalue next to its rate is the top one.
  CHECK(above.log_rate <= right.log_value.value + 0.0101);
  const long double value = eigenvalue(right.log_value.value);
  const LongVector v = exponentials(right.log_vector);
  const LongVector u = exponentials(detail::left_top_eigenpair(weighted).log_vector);
  CHECK(v.maxCoeff() == 1);
  CHECK(u.maxCoeff() == 1);
  CHECK((a.lazyProduct(v) - value * v).cwiseAbs().maxCoeff() < 1e-9);
  CHECK((a.transpose().lazyProduct(u) - value * u).cwiseAbs().maxCoeff() < 1e-9);
}

TEST_CASE("Top eigenpairs and supersolutions hold on reducible chains with obstacles") {
  for (int k = 0; k < cases(400); ++k) {
    RandomStream random(7, k);
    const Model model = random_model(random);
    CAPTURE(k, model.matrix, model.potential, model.discrete);
    if (model.discrete) {
      check_model(
          model,
          (k % 2 == 0 ? Chain<>(model.matrix) : Chain<>(moves_of(sparse(model.matrix)))).data());
    } else {
      check_model(model, ContinuousChain<>(sparse(as_generator(model.matrix))).data());
    }
  }
}

TEST_CASE("Top eigenpairs hold on a chain known only by products, with an obstacle") {
  const Sparse matrix = random_graph(40, 3, false);
  Model model{matrix, Eigen::VectorXd::LinSpaced(40, -0.5, 0.5), true};
  model.potential[7] = -HUGE_VAL;
  check_model(model, Chain<>(products_of(matrix)).data());
  model.discrete = false;
  check_model(model, ContinuousChain<>(products_of(sparse_generator(matrix))).data());
}

TEST_CASE("A decay rate of 1e-40 keeps its relative accuracy") {
  const Chain chain(rows({{.5, .5, 0}, {.5, .5, 1e-40}, {0, 0, 1}}));
  const Enclosure<double> root =
      detail::top_log_value(detail::Weighted<double>(chain.data(), values({0, 0, -HUGE_VAL})));
  CHECK(root.contains(-5e-41));
  CHECK(root.width() < 1e-52);
}

}  // namespace ergodic::test::top_eigenpair_test
