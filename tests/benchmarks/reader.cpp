// Reading a matrix at three sizes, against what a user would otherwise call or write.
#include <cmath>
#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>
#include <string>
#include <vector>

#include <Eigen/SparseCore>
#include <unsupported/Eigen/SparseExtra>

#include <ergodic/io/read_matrix.hpp>
#include <ergodic/io/read_trajectory.hpp>
#include <ergodic/io/write_matrix.hpp>

#include "benchmarks/paired.hpp"

namespace {

using ergodic::benchmark::compare;
using ergodic::benchmark::selected;
using Sparse = Eigen::SparseMatrix<double>;

Sparse random_matrix(int states, int per_row) {
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> weight(0, 1);
  std::vector<Eigen::Triplet<double>> entries;
  for (int row = 0; row < states; ++row) {
    for (int k = 0; k < per_row; ++k) {
      const int column = per_row == states ? k : static_cast<int>(random() % states);
      entries.emplace_back(row, column, weight(random));
    }
  }
  Sparse matrix(states, states);
  matrix.setFromTriplets(entries.begin(), entries.end());
  return matrix;
}

void matrix_market(const std::filesystem::path& path, int states) {
  const std::string task = "Read Matrix Market, " + std::to_string(states) + " states, 5 a row";
  if (selected(task)) {
    ergodic::write_matrix(path, random_matrix(states, 5));
    compare(
        {.task = task, .peer = "Eigen's loadMarket", .tolerance = 1e-12, .pairs = 3},
        [&] { return ergodic::read_matrix(path).matrix.sum(); },
        [&] {
          Sparse matrix;
          Eigen::loadMarket(matrix, path.string());
          return matrix.sum();
        });
  }
}

void csv(const std::filesystem::path& path, int states) {
  const std::string task = "Read CSV, " + std::to_string(states) + " states, dense";
  if (selected(task)) {
    ergodic::write_matrix(path, random_matrix(states, states));
    compare(
        {.task = task, .peer = "getline and stod", .target = 2, .tolerance = 1e-9, .pairs = 3},
        [&] { return ergodic::read_matrix(path).matrix.sum(); },
        [&] {
          Eigen::MatrixXd matrix(states, states);
          std::ifstream file(path);
          std::string line;
          std::string cell;
          for (int row = 0; std::getline(file, line); ++row) {
            std::istringstream cells(line);
            for (int column = 0; std::getline(cells, cell, ','); ++column) {
              matrix(row, column) = std::stod(cell);
            }
          }
          return matrix.sum();
        });
  }
}

void trajectory(const std::filesystem::path& path, int length) {
  const std::string task = "Read a trajectory, " + std::to_string(length) + " steps";
  if (!selected(task)) {
    return;
  }
  std::mt19937_64 random(1);
  std::ofstream output(path);
  for (int step = 0; step < length; ++step) {
    output << (step < 100 ? step : random() % 100) << '\n';  // So a code is its state's number.
  }
  output.close();
  compare(
      {.task = task, .peer = "operator>> on codes", .target = 2, .tolerance = 0, .pairs = 3},
      [&] {
        double sum = 0;
        ergodic::read_trajectory(path,
                                 [&](Eigen::Index x, bool) { sum += static_cast<double>(x); });
        return sum;
      },
      [&] {
        double sum = 0;
        std::ifstream file(path);
        for (int x = 0; file >> x;) {
          sum += x;
        }
        return sum;
      });
}

}  // namespace

int main() {
  const std::filesystem::path folder = std::filesystem::temp_directory_path() /
                                       ("ergodic_reader_" + std::to_string(std::random_device()()));
  std::filesystem::create_directory(folder);
  for (const int states : {10'000, 100'000, 1'000'000}) {
    matrix_market(folder / "m.mtx", states);
  }
  for (const int states : {100, 500, 2'000}) {
    csv(folder / "m.csv", states);
  }
  for (const int length : {100'000, 1'000'000, 10'000'000}) {
    trajectory(folder / "path.txt", length);
  }
  std::filesystem::remove_all(folder);
  return ergodic::benchmark::exit_status();
}
