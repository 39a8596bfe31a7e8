// The state that AmberScript's statements are read into. Each `read_` function starts after its statement's keyword.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "amber/parse/parse.hpp"
#include "amber/parse/reader.hpp"
#include "amber/script.hpp"

namespace spry::amber {

/// The names of one kind of thing, each with its index.
class Names {
 public:
  explicit Names(std::string_view kind) : kind_(kind) {}

  /// Reads a new name, for the thing that will have this index.
  std::string declare(Reader& reader, std::size_t index);
  /// Reads a known name.
  std::size_t use(Reader& reader) const;
  [[nodiscard]] std::optional<std::size_t> find(std::string_view name) const;

 private:
  std::string_view kind_;
  std::map<std::string, std::size_t, std::less<>> indices_;
};

/// Each buffer that uses a struct says how it is packed.
struct StructDeclaration {
  struct Member {
    std::string type;
    std::optional<std::uint32_t> offset;
    std::uint32_t array_stride = 0;
    std::uint32_t matrix_stride = 0;
  };

  std::string name;
  std::optional<std::uint32_t> stride;
  std::vector<Member> members;
  std::map<Packing, DataType> types;  // Those that have been laid out.
};

struct AmberParser {
  Reader reader;
  Surroundings surroundings;
  MemoryBudget budget{surroundings.memory_limit};
  Script script;

  Names shaders{"shader"};
  Names buffers{"buffer"};
  Names samplers{"sampler"};
  Names pipelines{"pipeline"};
  Names structs{"struct"};
  std::vector<StructDeclaration> declarations;
  std::set<std::size_t> copied_to;       // The buffers that take their size from another, by index.
  bool inherits_push_constants = false;  // The pipeline being read has its parent's, which it may replace.

  /// A file's name, which is relative to the script's folder.
  std::filesystem::path read_path() { return surroundings.path.parent_path() / reader.word("a file's name"); }
  bool read_switch();
};

// amber_resources.cpp
void read_buffer(AmberParser& parser);
void read_image(AmberParser& parser);
void read_struct(AmberParser& parser);
void read_sampler(AmberParser& parser);

// amber_pipelines.cpp
Stage read_stage(Reader& reader);
void read_pipeline(AmberParser& parser);
void read_derived_pipeline(AmberParser& parser);

// optimiser_flags.cpp
/// The block of a SHADER_OPTIMIZATION. Gives whether it lists any pass.
bool read_optimiser_flags(Reader& reader);

// amber_commands.cpp
/// Each command's keyword, with what reads the rest of it.
using CommandReader = Action (*)(AmberParser&);
std::span<const Keyword<CommandReader>> command_keywords();

}  // namespace spry::amber
