#include "compiler/lower/opencl/host_library.hpp"

#include <bit>
#include <cerrno>
#include <chrono>
#include <cmath>

namespace spry::compiler {

// Kernels run in the default floating-point state, so the library finds what it expects.
std::uint64_t call_host_library(const Launch*, const std::uint64_t* operands) {
  const double x = std::bit_cast<double>(operands[1]);
  const int found_errno = errno;
  int sign = 0;
  double result = 0;
  switch (static_cast<HostLibrary>(operands[0])) {
    case HostLibrary::sin: result = std::sin(x); break;
    case HostLibrary::cos: result = std::cos(x); break;
    case HostLibrary::tan: result = std::tan(x); break;
    case HostLibrary::erf: result = std::erf(x); break;
    case HostLibrary::erfc: result = std::erfc(x); break;
    case HostLibrary::tgamma: result = std::tgamma(x); break;
    case HostLibrary::lgamma: result = ::lgamma_r(x, &sign); break;  // `lgamma` writes a global.
    case HostLibrary::clock:
      return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
  }
  errno = found_errno;
  return std::bit_cast<std::uint64_t>(result);
}

}  // namespace spry::compiler
