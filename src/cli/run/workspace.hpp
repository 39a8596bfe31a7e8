// The values that a command line gives a pipeline, kept on the device so that they can be read afterwards.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "cli/data/arrays.hpp"
#include "cli/data/inputs.hpp"
#include "spry/spry.hpp"

namespace spry::cli {

/// A value as it is now.
struct Result {
  Value packed;  // In the device's layout, or a texture's texels.
  Shape shape;   // Of an array's elements, or a texture's texels.
  std::optional<Texture> texture;

  /// Without padding or compilers' wrappers. An array is flat.
  [[nodiscard]] Value plain() const;
  /// Likewise, but an array has its shape.
  [[nodiscard]] Value shaped() const;
};

/// What the pictures that were given say about one that is saved.
struct PictureHints {
  bool any_is_picture = false;
  bool any_has_16_bits = false;
  bool own_has_16_bits = false;  // The one that was given for the same binding.
  Packing packing = Packing::none;
  bool is_opaque = false;
};

class Workspace {
 public:
  /// Takes NAME=VALUE words. The manifest's `pointees` let a value hold what its buffer references point to.
  /// With a `kernel`, its program-scope variables go by their names too.
  Workspace(Runtime runtime, Parameters parameters, const std::vector<std::string>& assignments,
            std::vector<LayoutPtr> pointees = {}, std::optional<Program> kernel = std::nullopt);

  [[nodiscard]] const Bindings& bindings() const { return bindings_; }

  /// Lets a pass's target be read under these names, in place of any binding that has one. Empty ones are left out.
  void add_target(const std::vector<std::string>& names, const Texture& texture);

  /// From now on pictures are saved without their alpha.
  void make_pictures_opaque() { hints_.is_opaque = true; }
  [[nodiscard]] PictureHints picture_hints(const std::string& name) const;

  [[nodiscard]] bool is_image(const std::string& name) const;
  /// Refuses a name that `read` could not read. The shape is empty where it is no array.
  [[nodiscard]] Shape shape_of(const std::string& name) const;
  [[nodiscard]] Result read(const std::string& name) const;
  /// A VALUE as `read` would give it, had it been given for that name.
  [[nodiscard]] Result interpret(const std::string& name, const std::string& text) const;

  /// The names of the bindings that the pipeline writes.
  [[nodiscard]] std::vector<std::string> written() const;
  /// Those, after a name for each target that can be read.
  [[nodiscard]] std::vector<std::string> results() const;

  void swap(const std::string& first, const std::string& second);

 private:
  using Members = std::vector<std::size_t>;

  /// One descriptor, a block of push constants, or the target of a buffer reference.
  struct Held {
    std::string name;  // As `bindings_` has it.
    Value bound;
    std::optional<AnyResident> resident;
    std::optional<Texture> texture;
    std::optional<Sampler> sampler;  // Stays with the binding when textures are swapped.
    LayoutPtr layout;
    std::map<Members, Shape> shapes;
  };
  /// A descriptor, and the members that lead to a buffer reference in it, or all the way for an unused binding.
  using Key = std::tuple<const Binding*, std::uint32_t, Members>;

  void add(const std::string& name, const std::string& text, Bindings& given);
  Value add_image(const Parameter& parameter, const std::string& name, const std::string& text);
  Value add_texel_buffer(const Parameter& parameter, const std::string& name, const std::string& text);
  /// A resident of its own, for a texel buffer or a buffer reference.
  Held& add_resident(const Key& key, LayoutPtr layout, const std::string& name, const std::string& text);
  void make_residents(const Bindings& given);

  /// Null unless the name is that of a kernel's variable, and of no argument.
  [[nodiscard]] LayoutPtr variable_layout(const std::string& name) const;
  /// Also notes what a picture hints at.
  BufferInput given_input(const std::string& text, const std::string& name, const LayoutPtr& layout);
  [[nodiscard]] BufferInput input(const std::string& text, const std::string& name, const LayoutPtr& layout) const;
  [[nodiscard]] Result interpret_like(const Texture& model, const ImageType& type, const std::string& name,
                                      const std::string& text) const;
  /// What holds a name's value, and the members that lead to it from there.
  [[nodiscard]] std::pair<Key, Members> locate(const std::string& name) const;

  Runtime runtime_;
  Parameters parameters_;
  std::vector<LayoutPtr> pointees_;
  std::optional<Program> kernel_;
  std::map<std::string, Texture> targets_;
  std::vector<std::string> readable_targets_;
  std::map<Key, Held> held_;
  Bindings bindings_;
  PictureHints hints_;
  std::set<const Binding*> given_16_bits_;
};

}  // namespace spry::cli
