// Sources that nvcc takes and clang does not. Lines keep their numbers through every repair.
#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <string_view>

namespace spry::cli::cc {

/// The new text of each file that needs one.
using Repairs = std::map<std::filesystem::path, std::string>;

/// For a source and the headers of the program that it includes, as Visual Studio saves them: in UTF-16, or with
/// launches spelt `kernel << <grid, block >> >()`.
Repairs repair_sources(const std::filesystem::path& source, std::span<const std::filesystem::path> include_folders);

/// Mends those of clang's errors at which nvcc only warns, and tells whether there were any.
bool repair_errors(std::string_view messages, Repairs& repairs);

}  // namespace spry::cli::cc
