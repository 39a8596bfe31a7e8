#include "manifest/authored.hpp"

#include <initializer_list>

namespace spry::manifest {
namespace {

std::string_view without_prefix(std::string_view name, std::initializer_list<std::string_view> prefixes) {
  for (const std::string_view prefix : prefixes) {
    if (name.size() > prefix.size() && name.starts_with(prefix)) return name.substr(prefix.size());
  }
  return name;
}

}  // namespace

std::string authored_type_name(std::string_view name) {
  name = without_prefix(
      name, {"type.ConstantBuffer.", "type.TextureBuffer.", "type.PushConstant.", "type.ShaderRecordBufferKHR.",
             "type.", "SLANG_ParameterGroup_", "struct.", "class.", "union."});
  for (const std::string_view layout_rule : {"_std140", "_std430", "_natural"}) {
    if (name.size() > layout_rule.size() && name.ends_with(layout_rule)) name.remove_suffix(layout_rule.size());
  }
  // A dot would read as a path: DXC's `RWStructuredBuffer.float` is `RWStructuredBuffer<float>`.
  const std::size_t dot = name.find('.');
  if (dot == std::string_view::npos || !name.substr(0, dot).ends_with("StructuredBuffer")) return std::string(name);
  return std::string(name.substr(0, dot)) + "<" + std::string(name.substr(dot + 1)) + ">";
}

std::string authored_member_name(std::string_view name) {
  return name == "@data" || name == "@count" || name == "__member0" ? std::string() : std::string(name);
}

std::string authored_variable_name(std::string_view name) {
  if (const std::size_t dot = name.find('.'); dot != std::string_view::npos && name.starts_with("entryPointParam_")) {
    return std::string(name.substr(dot + 1));
  }
  return std::string(without_prefix(name, {"in.var.", "out.var.", "@entryPointOutput."}));
}

bool is_wrapper_type(std::string_view name) {
  return name.starts_with("_Array_std") || name.starts_with("_Array_natural") || name.starts_with("_MatrixStorage_");
}

}  // namespace spry::manifest
