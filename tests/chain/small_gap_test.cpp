#include <cstddef>
#include <cstdlib>

#include <ergodic/chain/gap.hpp>

#include "support/gaps.hpp"

namespace ergodic::test::small_gap_test {

// Volatile, since the compiler takes it that malloc changes no variable.
thread_local volatile long allocations = 0;

// Eigen calls malloc itself, so replacing operator new would not see it. A sanitizer brings a
// malloc of its own, which must stay.
#if defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define ERGODIC_SANITIZED_MALLOC
#endif
#endif
#if defined(__GLIBC__) && !defined(ERGODIC_SANITIZED_MALLOC) && !defined(__SANITIZE_ADDRESS__) && \
    !defined(__SANITIZE_THREAD__)
constexpr bool counts_allocations = true;

// NOLINTBEGIN: these names are glibc's.
extern "C" {
void* __libc_malloc(std::size_t size);
void* __libc_calloc(std::size_t count, std::size_t size);

void* malloc(std::size_t size) noexcept {
  allocations = allocations + 1;
  return __libc_malloc(size);
}

void* calloc(std::size_t count, std::size_t size) noexcept {
  allocations = allocations + 1;
  return __libc_calloc(count, size);
}
}
// NOLINTEND
#else
constexpr bool counts_allocations = false;
#endif

template <class AnyChain>
long allocations_of_gap(const AnyChain& chain) {
  const long before = allocations;
  const Enclosure gap = spectral_gap(chain);
  const long made = allocations - before;
  CHECK(gap.width() <= 1e-8 * gap.value);
  return made;
}

TEST_CASE("the gap of a chain of up to 16 states allocates nothing") {
  for (const bool reversible : {true, false}) {
    CHECK(allocations_of_gap(Chain(Eigen::Matrix<double, 8, 8>(random_dense(8, reversible)))) == 0);
    for (Index states = 2; states <= 16; ++states) {
      CAPTURE(reversible, states);
      const Eigen::MatrixXd matrix = random_dense(states, reversible);
      CHECK(allocations_of_gap(Chain(matrix)) == 0);
      CHECK(allocations_of_gap(Chain(sparse(matrix))) == 0);
      CHECK(allocations_of_gap(ContinuousChain(as_generator(matrix))) == 0);
    }
    CHECK((allocations_of_gap(Chain(random_dense(17, reversible))) > 0) == counts_allocations);
  }
}

}  // namespace ergodic::test::small_gap_test
