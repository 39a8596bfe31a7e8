#pragma once

#include <gmock/gmock.h>

#include <array>
#include <string>

#include "amber/amber.hpp"
#include "common/devices.hpp"
#include "common/scratch.hpp"

namespace spry::testing {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

class Scripts : public OnDevice {
 protected:
  /// `pass`, or the status and the message, in which the script is called `t`.
  [[nodiscard]] std::string vk(const std::string& text, const amber::Options& options = {}) const {
    constexpr std::array statuses{"pass", "fail ", "skip "};
    const amber::Result result = amber::run_script(scratch.write("t", text), runtime(), options);
    std::string message = result.message;
    const std::string folder = scratch.folder().string() + "/";
    for (std::size_t at = 0; (at = message.find(folder)) != std::string::npos;) message.erase(at, folder.size());
    return statuses[static_cast<std::size_t>(result.status)] + message;
  }

  /// The text starts on line 2.
  [[nodiscard]] std::string amber(const std::string& text, const amber::Options& options = {}) const {
    return vk("#!amber\n" + text, options);
  }

  Scratch scratch;
};

/// A compute shader `s`, attached to a pipeline `p` that ends with `settings`, and run once.
inline std::string dispatch(const std::string& glsl, const std::string& settings) {
  return "SHADER compute s GLSL\n#version 450\n" + glsl + "\nEND\nPIPELINE compute p\nATTACH s " + settings +
         "\nEND\nRUN p 1 1 1\n";
}

inline std::string bound(const std::string& buffer, const std::string& kind, int binding) {
  return "\nBIND BUFFER " + buffer + " AS " + kind + " DESCRIPTOR_SET 0 BINDING " + std::to_string(binding);
}

}  // namespace spry::testing
