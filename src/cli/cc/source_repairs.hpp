// Sources as Visual Studio saves them, which nvcc takes and clang does not.
#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>

namespace spry::cli::cc {

/// The new text of each file that needs it, among a source and the headers of the program that it includes: one in
/// UTF-16, or with launches spelt `kernel << <grid, block >> >()`. Lines keep their numbers.
std::map<std::filesystem::path, std::string> repair_sources(const std::filesystem::path& source,
                                                            std::span<const std::filesystem::path> include_folders);

}  // namespace spry::cli::cc
