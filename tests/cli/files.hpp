// For the tests that give the command a data file.
#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "common/shell.hpp"

namespace spry::testing {

class Files : public InShell {
 protected:
  /// Runs nothing, on an array `v` of that type.
  [[nodiscard]] std::string with_array(const std::string& type, const std::string& arguments) const {
    scratch.write("a.comp",
                  "#version 450\nstruct Body { vec2 at; uint id; };\nstruct Pair { float low, high; };\n"
                  "layout(binding = 0) buffer V { " +
                      type + " v[]; };\nvoid main() { v[0] = v[1]; }");
    return result_of("spry run a.comp --groups 0 " + arguments);
  }

  [[nodiscard]] std::string read_as(const std::string& type, const std::string& file, const std::string& bytes,
                                    const std::string& options = "") const {
    scratch.write(file, bytes);
    return with_array(type, "--print v 'v=" + file + options + "'");
  }
};

template <class Number>
std::string bytes_of(const std::vector<Number>& numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(Number)};
}

}  // namespace spry::testing
