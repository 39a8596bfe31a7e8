// What a message can quote of a module: its source lines, or its instructions.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "spirv/module.hpp"

namespace spry::spirv {

/// `blur.comp:12` where an OpLine is in force, else `blur.spv: instruction 57`.
std::string place_of(const Module& module, const Instruction& instruction);

/// Reads nothing until it is asked. The module must outlive it.
class SourceText {
 public:
  explicit SourceText(const Module& module) : module_(module) {}

  /// From the text that the module holds, else from the file. It is empty where neither has that line.
  std::string line(const std::string& file, std::uint32_t number);
  /// The instruction with this index, disassembled.
  std::string instruction(std::size_t index);

 private:
  void read_embedded_sources();
  void add_lines(std::string file, std::string_view text);

  const Module& module_;
  bool has_read_sources_ = false;
  std::map<std::string, std::map<std::uint32_t, std::string>> lines_;  // By file.
  std::vector<std::string> instructions_;
};

}  // namespace spry::spirv
