// Each check gives what differs, with the expected and the actual values, or an empty string when it holds.
#pragma once

#include <string>

#include "amber/run/memory.hpp"
#include "amber/script.hpp"

namespace spry::amber {

std::string check(const ExpectNumbers& expect, Memory& memory);
std::string check(const ExpectPixels& expect, Memory& memory);
std::string check(const ExpectBuffer& expect, Memory& memory);

}  // namespace spry::amber
