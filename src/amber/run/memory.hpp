// Keeps each of a script's buffers wherever its last command needed it: on the host, in a resident or in a texture.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "amber/script.hpp"
#include "spry/resident.hpp"
#include "spry/runtime.hpp"

namespace spry::amber {

enum class Place { host, resident, texture };

class Memory {
 public:
  Memory(Runtime runtime, std::vector<Buffer> buffers);

  /// Its bytes may be out of date.
  [[nodiscard]] const Buffer& declared(std::size_t index) const { return entries_[index].buffer; }

  /// These three bring one place up to date. Whoever changes it then calls `changed`.
  Buffer& host(std::size_t index);
  AnyResident resident(std::size_t index);
  /// Level 0 is the buffer's bytes. The other levels, and all of a multisampled texture, live only here.
  Texture texture(std::size_t index);
  void changed(std::size_t index, Place place);

  /// These two are for shaders that only read. Where the device lacks a format of fewer than four components, they
  /// give a copy that has all four and reads the same.
  Texture sampled_texture(std::size_t index);
  Value uniform_texels(std::size_t index);

  void copy(std::size_t from, std::size_t to);

 private:
  struct Entry {
    Buffer buffer;
    AnyResident resident;
    std::optional<Texture> texture;
    bool on_host = true;
    bool in_resident = false;
    bool in_texture = false;
  };

  /// None where the buffer's own format will do, or no other would.
  std::optional<Buffer> stand_in(std::size_t index);

  Runtime runtime_;
  std::vector<Entry> entries_;
};

/// The size that a buffer has as an image. One that was given none is a single row.
std::array<std::uint32_t, 3> image_size(const Buffer& buffer);

/// Refuses a type that is no format.
const std::string& texel_format(const Buffer& buffer);

}  // namespace spry::amber
