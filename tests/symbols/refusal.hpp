#pragma once

#include <functional>

#include "common/errors.hpp"

namespace spry {

inline std::string refusal(const std::function<void()>& action) {
  return testing::message_of(ErrorKind::request, std::cref(action));
}

}  // namespace spry
