#pragma once

#include "cpu/cpu.hpp"

namespace spry::testing {

/// Runs one workgroup, and gives what the binding `name` then holds.
template <class Element = double>
std::vector<Element> result_of(const ComputePipeline& pipeline, const std::string& name, const Value& first,
                               Bindings others = {}) {
  const Resident<std::vector<Element>> result(first);
  pipeline.run(others.set(name, result), groups(1));
  return result.read();
}

}  // namespace spry::testing
