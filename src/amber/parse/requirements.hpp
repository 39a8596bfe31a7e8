// What a script may ask of its device. A name that Amber does not know is a mistake, and not a reason to skip.
#pragma once

#include "amber/parse/reader.hpp"

namespace spry::amber {

Requirement read_feature(Reader& reader);
Requirement read_property(Reader& reader);
Requirement read_extension(Reader& reader);
Requirement read_instance_extension(Reader& reader);
/// As in VkScript's `[require]`.
Requirement read_feature_or_extension(Reader& reader);

}  // namespace spry::amber
