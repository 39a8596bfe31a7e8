// One function for each kind of error, so that a call site says whose fault it is.
#pragma once

#include <fmt/core.h>

#include <utility>

#include "spry/error.hpp"

namespace spry {

template <class... Args>
[[noreturn]] void bad_program(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(ErrorKind::program, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
[[noreturn]] void bad_request(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(ErrorKind::request, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
[[noreturn]] void unsupported(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(ErrorKind::unsupported, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
[[noreturn]] void internal_error(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(ErrorKind::internal, "this is a bug in spry: " + fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace spry
