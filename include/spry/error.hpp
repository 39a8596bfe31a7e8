#pragma once

#include <stdexcept>
#include <string>

#include "spry/export.hpp"

namespace spry {

/// Whose fault an error is.
enum class ErrorKind {
  program,      ///< The shader is malformed, or does not compile or validate.
  request,      ///< A wrong name, value, file or call, or a limit that was reached.
  unsupported,  ///< The shader is sound, but needs something that the device or spry lacks.
  stopped,      ///< The work was cancelled or ran out of time.
  internal,     ///< A bug in spry.
};

/// The one exception that spry throws. Its message says where, what, and what to do.
class SPRY_API Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  [[nodiscard]] ErrorKind kind() const noexcept { return kind_; }

 private:
  ErrorKind kind_;
};

}  // namespace spry
