// The specification's names for its numbers. A number that the installed tools do not know is given with its kind,
// as in `capability 6400`.
#pragma once

#include <cstdint>
#include <optional>
#include <spirv/unified1/spirv.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace spry::spirv {

std::string name_of(spv::Op opcode);  // With its prefix: `OpIAdd`.
std::string name_of(spv::Capability capability);
std::string name_of(spv::BuiltIn built_in);
std::string name_of(spv::StorageClass storage_class);
std::string name_of(spv::ExecutionMode mode);
std::string name_of(spv::ExecutionModel model);
std::string name_of(spv::Decoration decoration);
std::string name_of(spv::ImageFormat format);

bool is_known(spv::Op opcode);
bool is_known(spv::Capability capability);
bool is_known(spv::SourceLanguage language);
bool is_known_extension(std::string_view name);
bool is_known_source_language(std::string_view name);
std::optional<spv::Capability> capability_named(std::string_view name);
/// Those that enable an opcode or enumerant, themselves or through a capability. Nothing for a name that the headers
/// lack.
std::optional<std::vector<std::string_view>> extensions_that_bring(std::string_view name);

/// A version word as `1.5`.
std::string version_name(std::uint32_t word);

/// The tool and version in a module's generator word.
std::string generator_name(std::uint32_t word);

}  // namespace spry::spirv
