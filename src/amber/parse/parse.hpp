#pragma once

#include <filesystem>
#include <string_view>

#include "amber/amber.hpp"
#include "amber/script.hpp"

namespace spry::amber {

/// Both throw a `LineError`, whose kind is `unsupported` for sound syntax that spry cannot run.
Script parse_amber_script(std::string_view text, const std::filesystem::path& path, const PictureReader& read_picture);
Script parse_vk_script(std::string_view text, const std::filesystem::path& path);

}  // namespace spry::amber
