#include "cli/run/outputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "cli/data/csv.hpp"
#include "cli/data/json.hpp"
#include "cli/data/npy.hpp"
#include "cli/data/picture.hpp"
#include "cli/options.hpp"
#include "cli/run/differences.hpp"
#include "cli/run/watchdog.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace spry::cli {
namespace {

namespace fs = std::filesystem;

float to_srgb(float linear) {
  return linear <= 0.0031308F ? 12.92F * linear : 1.055F * std::pow(linear, 1 / 2.4F) - 0.055F;
}

void require_picture_shape(const Shape& shape, const std::string& name, const std::string& file) {
  if (shape.size() == 2 || shape.size() == 3) return;
  bad_request("{0} cannot be saved as {1}, because it has no width and height; give it as in {0}=zeros:640x480", name,
              file);
}

/// Layers and slices go one below the other. In a buffer, a last dimension of up to four numbers is the channels.
Picture blank_picture(const Result& result, const Layout& layout, const std::string& name, const std::string& file) {
  Shape shape = result.shape;
  require_picture_shape(shape, name, file);
  std::uint64_t channels = number_count(layout) / std::max<std::uint64_t>(product(shape), 1);
  if (!result.texture && shape.size() == 3 && channels == 1 && shape[2] <= 4) {
    channels = shape[2];
    shape.pop_back();
  }
  const std::uint64_t height = product(std::span(shape).first(shape.size() - 1));
  if (channels > 4 || !is_number(innermost(layout)) || (height | shape.back()) >> 32 != 0) {
    bad_request("{} cannot be saved as {}, because a pixel is one to four numbers", name, file);
  }
  return {static_cast<std::uint32_t>(shape.back()), static_cast<std::uint32_t>(height),
          static_cast<std::uint32_t>(channels), 0xFF};
}

Picture picture_of(const Result& result, const std::string& name, const std::string& file) {
  const Value numbers = result.plain();
  Picture picture = blank_picture(result, *numbers.layout(), name, file);
  const ScalarType type = innermost(*numbers.layout()).scalar;
  const std::string format = result.texture ? result.texture->options().format : "";
  const bool hdr = extension_of(file) == ".hdr";
  const bool integers = type.kind != ScalarKind::floating;
  if (format.ends_with("16unorm") || format.ends_with("16uint") || (integers && type.bits == 16))
    picture.largest_code = 0xFFFF;

  const auto values = numbers.as<std::vector<double>>();
  const bool colours = !result.texture && picture.channels == 1 &&
                       type == ScalarType{ScalarKind::unsigned_integer, 32} &&
                       std::ranges::any_of(values, [](double value) { return value >= 0x1p24; });
  if (colours) {
    picture.channels = 4;
    for (const std::byte code : numbers.bytes()) picture.samples.push_back(static_cast<float>(code) / 0xFF);
    return picture;
  }
  const bool red_green = picture.channels == 2;
  const bool srgb = format.ends_with("-srgb") && !hdr;
  const double scale = integers && !hdr ? picture.largest_code : 1;
  picture.samples.reserve(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto sample = static_cast<float>(values[i] / scale);
    picture.samples.push_back(srgb && i % picture.channels != 3 ? to_srgb(sample) : sample);
    if (red_green && i % 2 == 1) picture.samples.push_back(0);
  }
  if (red_green) picture.channels = 3;
  return picture;
}

void require_savable(const Shape& shape, const std::string& name, const std::string& file) {
  const std::string extension = extension_of(file);
  if (is_picture_extension(extension)) {
    require_picture_shape(shape, name, file);
  } else if (extension != ".npy" && extension != ".csv" && extension != ".json" && extension != ".bin") {
    bad_request("cannot tell how to save {}; its name must end in .npy, .csv, .json, .bin, .png, .jpg or .hdr", file);
  }
  std::error_code ignored;
  const fs::path folder = fs::path(file).parent_path();
  if (!folder.empty() && !fs::is_directory(folder, ignored)) {
    bad_request("cannot write {}: there is no folder {}", file, folder.string());
  }
  if (fs::is_directory(file, ignored)) bad_request("cannot write {}: it is a folder", file);
}

/// Empty where they agree.
std::string compare(const std::string& name, const Result& actual, const Result& expected, double tolerance) {
  if (!are_comparable(actual, expected)) {
    return fmt::format("{} has {}; expected {}\n", name, size_text(actual), size_text(expected));
  }
  const Differences found = find_differences(actual, expected, {tolerance});
  if (found.count == 0) return "";
  return found.report(name, [](const Difference& difference) {
    return fmt::format("is {}, but {} was expected", difference.left, difference.right);
  });
}

}  // namespace

std::string encode_file(const Result& result, const std::string& name, const std::string& file) {
  const std::string extension = extension_of(file);
  if (extension == ".npy") return write_npy(result.shaped());
  if (extension == ".csv") return write_csv(result.shaped());
  if (extension == ".json") return write_json(result.shaped()) + "\n";
  if (extension != ".bin") return write_picture(picture_of(result, name, file), file);
  const std::vector<std::byte> texels = result.texture ? result.texture->read_bytes() : std::vector<std::byte>();
  const std::span<const std::byte> bytes = result.texture ? texels : result.packed.bytes();
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

void OutputOptions::add_to(Command& command) {
  command.option("--print", "NAME", prints, "Print a binding or a member")
      .option("--save", "NAME=FILE", saves, "Save one as .npy, .csv, .json, .bin, .png, .jpg or .hdr")
      .option("--expect", "NAME=VALUE", expectations, "Fail unless it equals a value or a file")
      .option("--tolerance", "T", tolerance, "How far each number may be from the expected one (default 0)");
}

Outputs::Outputs(const OutputOptions& options, const Workspace& workspace)
    : workspace_(workspace),
      tolerance_(parse_amount(options.tolerance, "--tolerance")),
      shows_written_(options.shows_written) {
  for (const std::string& name : options.prints) {
    std::ignore = workspace.shape_of(name);
    if (std::ranges::find(prints_, name) == prints_.end()) prints_.push_back(name);
  }
  for (const std::string& save : options.saves) {
    const auto [name, file] = split_assignment(save, "--save NAME=FILE");
    require_savable(workspace.shape_of(name), name, file);
    for (const Save& earlier : saves_) {
      if (fs::weakly_canonical(fs::absolute(earlier.file)) != fs::weakly_canonical(fs::absolute(file))) continue;
      bad_request("{} and {} cannot both be saved as {}", earlier.name, name, file);
    }
    saves_.push_back({name, file});
  }
  for (const std::string& expectation : options.expectations) {
    const auto [name, text] = split_assignment(expectation, "--expect NAME=VALUE");
    expectations_.push_back({name, workspace.interpret(name, text)});
  }
}

void Outputs::save() const {
  std::vector<std::string> contents;
  contents.reserve(saves_.size());
  for (const auto& [name, file] : saves_) contents.push_back(encode_file(workspace_.read(name), name, file));

  const HeldInterrupts held;
  std::vector<PendingFile> files;
  files.reserve(saves_.size());
  for (std::size_t i = 0; i < saves_.size(); ++i) files.emplace_back(saves_[i].file, contents[i]);
  for (PendingFile& file : files) file.commit();
}

std::vector<std::string> Outputs::differences() const {
  std::vector<std::string> reports;
  for (const auto& [name, expected] : expectations_) {
    std::string report = compare(name, workspace_.read(name), expected, tolerance_);
    if (!report.empty()) reports.push_back(std::move(report));
  }
  return reports;
}

std::string Outputs::text() const {
  std::string text;
  for (const std::string& name : prints_)
    text += fmt::format("{} = {}\n", name, write_json(workspace_.read(name).plain()));
  if (!prints_.empty() || !saves_.empty() || !shows_written_) return text;
  for (const std::string& name : workspace_.written()) {
    const Result result = workspace_.read(name);
    const std::string view = write_short_view(result.shaped());
    const bool cut = view.find("...") != std::string::npos && !result.shape.empty();
    text += fmt::format("{} = {}{}\n", name, view, cut ? fmt::format(" ({})", size_text(result)) : "");
  }
  return text;
}

std::string Outputs::json() const {
  std::vector<std::string> members;
  members.reserve(prints_.size());
  for (const std::string& name : prints_)
    members.push_back(json_string(name) + ": " + write_json(workspace_.read(name).plain()));
  return fmt::format("{{{}}}", fmt::join(members, ", "));
}

}  // namespace spry::cli
