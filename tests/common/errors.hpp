#pragma once

#include <string>

#include "spry/error.hpp"

namespace spry::testing {

/// The message of the error that `action` throws. Where it throws none, or one of another kind, the text says so and
/// leaves the message out, so that a check of the text fails.
template <class Action>
std::string message_of(ErrorKind kind, Action&& action) {
  try {
    action();
  } catch (const Error& error) {
    if (error.kind() == kind) return error.what();
    return "(an error of kind " + std::to_string(static_cast<int>(error.kind())) + ")";
  }
  return "(no error)";
}

}  // namespace spry::testing
