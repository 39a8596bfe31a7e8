#pragma once

#include <cfenv>

namespace spry {

/// While it lives the thread rounds to nearest, keeps denormals and traps on nothing. Then the state is as it was
/// found.
class DefaultFloatState {
 public:
  DefaultFloatState() {
    std::fegetenv(&found_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatState(const DefaultFloatState&) = delete;
  DefaultFloatState& operator=(const DefaultFloatState&) = delete;
  ~DefaultFloatState() { std::fesetenv(&found_); }

 private:
  std::fenv_t found_{};
};

}  // namespace spry
