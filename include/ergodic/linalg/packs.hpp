#pragma once

#include <concepts>
#include <cstring>

#include <ergodic/linalg/types.hpp>

// Loops on the processor's vectors, also in a program built without -march. A kernel is written
// once, for any scalar:
//
//   with_packs<Number>([=]<class Lanes>(Lanes) {
//     typename Lanes::Pack a;
//     for (Index i = 0; i < size; i += Lanes::count) { Lanes::load(a, x + i); ... }
//   });
namespace ergodic::detail {

/// Every count of lanes divides this.
inline constexpr Index most_lanes = 8;

/// For numbers that have no vectors. Packs go by reference, which suits every calling convention.
template <class Number>
struct OneLane {
  using Pack = Number;
  using One = OneLane;
  static constexpr Index count = 1;

  static void load(Pack& pack, const Number* from) { pack = *from; }
  static void gather(Pack& pack, const Number* from, Index /*stride*/) { pack = *from; }
  static void store(Number* to, const Pack& pack) { *to = pack; }
  [[nodiscard]] static Number sum(const Pack& pack) { return pack; }
};

#if defined(__GNUC__)

template <class Number>
concept Vectorisable = std::same_as<Number, double> || std::same_as<Number, float>;

template <class Number, int bytes>
struct VectorLanes {
  using Pack [[gnu::vector_size(bytes)]] = Number;
  using One = OneLane<Number>;
  static constexpr Index count = bytes / sizeof(Number);

  [[gnu::always_inline]] static void load(Pack& pack, const Number* from) {
    std::memcpy(&pack, from, bytes);
  }
  /// Loads entries that are `stride` apart.
  [[gnu::always_inline]] static void gather(Pack& pack, const Number* from, Index stride) {
    const auto at = [=](Index lane) { return from[lane * stride]; };
    if constexpr (count == 2) {
      pack = Pack{at(0), at(1)};
    } else if constexpr (count == 4) {
      pack = Pack{at(0), at(1), at(2), at(3)};
    } else {
      pack = Pack{at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7)};
    }
  }
  [[gnu::always_inline]] static void store(Number* to, const Pack& pack) {
    std::memcpy(to, &pack, bytes);
  }
  /// By halves.
  [[nodiscard, gnu::always_inline]] static Number sum(const Pack& pack) {
    if constexpr (count == 2) {
      return pack[0] + pack[1];
    } else if constexpr (count == 4) {
      return (pack[0] + pack[2]) + (pack[1] + pack[3]);
    } else {
      using Half = VectorLanes<Number, bytes / 2>;
      const typename Half::Pack low{pack[0], pack[1], pack[2], pack[3]};
      const typename Half::Pack high{pack[4], pack[5], pack[6], pack[7]};
      return Half::sum(low + high);
    }
  }
};

#if defined(__x86_64__)
template <class Number, class Kernel>
[[gnu::target("avx2,fma"), gnu::flatten]] auto with_avx2_packs(const Kernel& kernel) {
  // A store may alias the caller's captures, but not those of a copy, which stay in registers.
  return Kernel(kernel)(VectorLanes<Number, 32>());
}
#endif

#endif

/// Starts to bring what is at this address into the cache. Unless it is inlined early, g++ takes it
/// for a function with no effect and deletes the call.
[[gnu::always_inline]] inline void prefetch([[maybe_unused]] const void* address) {
#if defined(__GNUC__)
  __builtin_prefetch(address);
#endif
}

/// Calls `step(Lanes(), i)` at each whole pack of [0, size), then with one lane on what is left.
template <class Lanes, class Step>
[[gnu::always_inline]] inline void for_each_pack(Index size, const Step& step) {
  Index i = 0;
  for (; i + Lanes::count <= size; i += Lanes::count) {
    step(Lanes(), i);
  }
  for (; i < size; ++i) {
    step(typename Lanes::One(), i);
  }
}

/// Calls `kernel` with the lanes that suit `Number` on this processor.
template <class Number, class Kernel>
auto with_packs(const Kernel& kernel) {
#if defined(__GNUC__)
  if constexpr (Vectorisable<Number>) {
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
      return with_avx2_packs<Number>(kernel);
    }
#endif
    return kernel(VectorLanes<Number, 16>());
  } else {
    return kernel(OneLane<Number>());
  }
#else
  return kernel(OneLane<Number>());
#endif
}

}  // namespace ergodic::detail
