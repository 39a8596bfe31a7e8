#include "cli/run/result_files.hpp"

#include <filesystem>

#include "cli/data/csv.hpp"
#include "cli/data/json.hpp"
#include "cli/data/npy.hpp"
#include "cli/data/picture.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace spry::cli {

namespace fs = std::filesystem;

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

std::string encode_file(const Workspace& workspace, const std::string& name, const SaveRequest& request) {
  const Result result = workspace.read(name);
  const std::string& file = request.file;
  const std::string extension = extension_of(file);
  if (extension == ".npy") return write_npy(result.shaped());
  if (extension == ".csv") return write_csv(result.plain(), result.texture ? Shape{} : result.shape);
  if (extension == ".json") return write_json(result.shaped()) + "\n";
  if (extension != ".bin") return write_picture(picture_of(result, workspace.picture_hints(name), name, request), file);
  const std::vector<std::byte> texels = result.texture ? result.texture->read_bytes() : std::vector<std::byte>();
  const std::span<const std::byte> bytes = result.texture ? texels : result.packed.bytes();
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace spry::cli
