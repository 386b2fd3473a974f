// Optional: compile this once, with the flags of your other files, and define ERGODIC_COMPILED in
// those. The CMake target ergodic::compiled does both.

#include <ergodic/compiled.hpp>

/// \cond
namespace ergodic::detail {
ERGODIC_COSTLY_TEMPLATES(template)
}  // namespace ergodic::detail
/// \endcond
