// SPIRV-Tools does the joining. Symbols are checked first, because it reports only one and does not say where it is.
#include "spirv/link.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <spirv-tools/linker.hpp>

#include "spirv/constants.hpp"
#include "spirv/enumerant.hpp"
#include "spirv/interfaces.hpp"
#include "spirv/names.hpp"
#include "spirv/queries.hpp"
#include "spirv/retype.hpp"
#include "spirv/tools.hpp"
#include "spirv/validate.hpp"
#include "spirv/writer.hpp"
#include "support/error.hpp"
#include "support/small_float.hpp"
#include "support/text.hpp"

namespace spry::spirv {
namespace {

struct Symbol {
  std::string_view name;
  const Module* module = nullptr;
  const Instruction* definition = nullptr;
};

std::vector<Symbol> symbols_of(const Module& module, spv::LinkageType type) {
  std::vector<Symbol> symbols;
  for (const Instruction& instruction : module.instructions()) {
    if (instruction.opcode != spv::OpFunction && instruction.opcode != spv::OpVariable) continue;
    const std::optional<Linkage> linkage = linkage_of(module, instruction.result);
    if (!linkage || linkage->type != type) continue;
    if (module.decoration(instruction.result, spv::DecorationBuiltIn)) continue;  // The device provides those.
    symbols.push_back({linkage->name, &module, &instruction});
  }
  return symbols;
}

/// A type by its structure alone. Deep ones are cut short, and left for the linker to compare.
std::string spell(const Module& module, Id id, int depth = 0) {
  constexpr int deepest = 6;
  if (depth > deepest) return "...";
  const Instruction& type = module.definition(id);
  const auto inner = [&](std::size_t at) { return spell(module, type.operand(at), depth + 1); };
  const auto list = [&](std::size_t from) {
    std::string text;
    for (std::size_t at = from; at < type.operands.size(); ++at) text += (at == from ? "" : ", ") + inner(at);
    return text;
  };
  switch (type.opcode) {
    case spv::OpTypeVoid: return "void";
    case spv::OpTypeBool: return "bool";
    case spv::OpTypeInt: return fmt::format("{}int{}", type.operand(1) != 0 ? "" : "u", type.operand(0));
    case spv::OpTypeFloat: {
      const FloatEncoding encoding = number_type(module, type.result).value_or(NumberType()).encoding;
      return encoding == FloatEncoding::ieee ? fmt::format("float{}", type.operand(0))
                                             : std::string(small_float(encoding).name);
    }
    case spv::OpTypeVector:
    case spv::OpTypeMatrix: return fmt::format("{}x{}", inner(0), type.operand(1));
    case spv::OpTypeArray:
      return fmt::format("{}[{}]", inner(0), integer_constant(module, type.operand(1)).value_or(0));
    case spv::OpTypeRuntimeArray: return inner(0) + "[]";
    case spv::OpTypeStruct: return "{" + list(0) + "}";
    case spv::OpTypePointer:
      if (type.operand(0) == spv::StorageClassPhysicalStorageBuffer) return "buffer reference";
      if (module.declares(spv::CapabilityKernel))  // See retype.hpp.
        return name_of(enumerant<spv::StorageClass>(type.operand(0))) + " pointer";
      return fmt::format("{} {}*", name_of(enumerant<spv::StorageClass>(type.operand(0))), inner(1));
    case spv::OpTypeFunction: return fmt::format("{}({})", inner(0), list(1));
    default: return name_of(type.opcode);
  }
}

std::string type_of(const Symbol& symbol) {
  const Instruction& definition = *symbol.definition;
  return spell(*symbol.module, definition.opcode == spv::OpFunction ? definition.operand(1) : definition.type);
}

std::string unresolved(const Symbol& import, const std::map<std::string_view, Symbol>& exports) {
  constexpr std::size_t most_compared = 1000;
  std::vector<std::string> names;
  if (exports.size() <= most_compared) {
    for (const auto& [name, symbol] : exports) names.emplace_back(name);
  }
  const std::string nearest = nearest_word(import.name, names);
  return fmt::format("{}: \"{}\" is unresolved: no module exports it{}", import.module->name(), import.name,
                     nearest.empty() ? "" : fmt::format("; did you mean \"{}\"?", nearest));
}

/// A kernel's built-in functions are imports with reserved names, and so is its dynamic shared memory.
bool device_may_provide(const Symbol& import) {
  if (!import.module->declares(spv::CapabilityKernel)) return false;
  if (import.definition->opcode == spv::OpVariable) return import.definition->operand(0) == spv::StorageClassWorkgroup;
  return import.name.starts_with('_') || import.name == "printf" || import.name == "strlen" || import.name == "wcslen";
}

/// Gives the exports.
std::map<std::string_view, Symbol> check_symbols(std::span<const Module> modules, bool library) {
  constexpr std::size_t most_reported = 50;
  std::vector<std::string> faults;
  std::map<std::string_view, Symbol> exports;
  for (const Module& module : modules) {
    for (const Symbol& symbol : symbols_of(module, spv::LinkageTypeExport)) {
      const auto [first, is_new] = exports.emplace(symbol.name, symbol);
      if (is_new || faults.size() == most_reported) continue;
      faults.push_back(fmt::format("{}: \"{}\" is defined twice: also in {}", module.name(), symbol.name,
                                   first->second.module->name()));
    }
  }
  for (const Module& module : modules) {
    for (const Symbol& import : symbols_of(module, spv::LinkageTypeImport)) {
      if (faults.size() == most_reported) break;
      const auto found = exports.find(import.name);
      if (found == exports.end()) {
        if (!library && !device_may_provide(import)) faults.push_back(unresolved(import, exports));
      } else if (type_of(import) != type_of(found->second)) {
        faults.push_back(fmt::format("{}: \"{}\" has the wrong type: it is imported as {}, but {} exports it as {}",
                                     module.name(), import.name, type_of(import), found->second.module->name(),
                                     type_of(found->second)));
      }
    }
  }
  if (!faults.empty()) bad_program("{}", fmt::join(faults, "\n"));
  return exports;
}

// Older linkers renumber ids everywhere but in OpLine. So lines go through as another instruction of an id and a
// number.
constexpr spv::Op line_carrier = spv::OpLifetimeStart;

Module with_lines_hidden(const Module& module) {
  Writer writer(module);
  bool is_in_block = false;
  const Instruction* line = nullptr;
  for (const Instruction& instruction : module.instructions()) {
    if (instruction.opcode == spv::OpLine) {
      line = &instruction;
      continue;
    }
    if (instruction.opcode == spv::OpNoLine) continue;
    if (instruction.opcode == spv::OpLabel || instruction.opcode == spv::OpFunctionEnd) is_in_block = false;
    if (line != nullptr && is_in_block) writer.add(line_carrier, {line->operand(0), line->operand(1)});
    line = nullptr;
    is_in_block |= instruction.opcode == spv::OpLabel;
    writer.copy(instruction);
  }
  return writer.finish();
}

Module with_lines_restored(const Module& module) {
  Writer writer(module);
  for (const Instruction& instruction : module.instructions()) {
    if (instruction.opcode == line_carrier && module.definition(instruction.operand(0)).opcode == spv::OpString) {
      writer.add(spv::OpLine, {instruction.operand(0), instruction.operand(1), 0});
    } else {
      writer.copy(instruction);
    }
  }
  return writer.finish();
}

std::vector<std::uint32_t> words_to_link(const Module& module, const std::map<std::string_view, Symbol>& exports) {
  if (!module.declares(spv::CapabilityKernel)) return with_lines_hidden(module).words();
  std::unordered_set<Id> resolved;
  for (const Symbol& import : symbols_of(module, spv::LinkageTypeImport)) {
    if (exports.contains(import.name)) resolved.insert(import.definition->result);
  }
  return with_lines_hidden(with_imports_set_aside(module, resolved)).words();
}

/// The linker takes only modules of one version.
std::uint32_t common_version(std::span<const Module> modules) {
  std::uint32_t version = 0;
  for (const Module& module : modules) version = std::max(version, module.version());
  const bool old_blocks = std::ranges::any_of(modules, uses_buffer_block);
  return old_blocks ? std::min(version, version_word(1, 3)) : version;
}

}  // namespace

Module link(std::span<const Module> modules, bool library) {
  if (modules.empty()) bad_request("there are no modules to link");
  const std::map<std::string_view, Symbol> exports = check_symbols(modules, library);
  // Kernels keep their exports, by which the host knows their variables.
  const bool has_kernels =
      std::ranges::any_of(modules, [](const Module& each) { return each.declares(spv::CapabilityKernel); });
  const std::uint32_t version = common_version(modules);
  std::vector<std::vector<std::uint32_t>> binaries;
  std::vector<std::string_view> names;
  for (const Module& module : modules) {
    binaries.push_back(words_to_link(module, exports));
    binaries.back()[1] = version;
    names.emplace_back(module.name());
  }

  ToolError error;
  spvtools::Context context(any_version);
  context.SetMessageConsumer(error.consumer());
  spvtools::LinkerOptions options;
  options.SetCreateLibrary(library || has_kernels);
  options.SetAllowPartialLinkage(library || has_kernels);
  std::vector<std::uint32_t> words;
  if (spvtools::Link(context, binaries, &words, options) != SPV_SUCCESS) {
    bad_program("cannot link {}: {}", fmt::join(names, ", "), error.message);
  }
  Module linked = with_lines_restored(Module(std::move(words), modules.front().name()));
  if (has_kernels) linked = with_imports_cast(linked);
  // An entry now reaches the variables that its imported functions use.
  linked = with_complete_interfaces(linked, version);
  if (const std::string fault = fault_after_change(linked); !fault.empty()) {
    bad_program("{} do not make a valid module together: {}", fmt::join(names, ", "), fault);
  }
  return linked;
}

Module without_linkage(const Module& module) {
  std::vector<std::string_view> imports;
  for (const Symbol& symbol : symbols_of(module, spv::LinkageTypeImport)) imports.push_back(symbol.name);
  if (!imports.empty()) {
    bad_program("{} has unresolved imports: \"{}\"; link what exports them (--link FILE, or LoadOptions::link)",
                module.name(), fmt::join(imports, "\", \""));
  }
  Writer writer(module);
  for (const Instruction& instruction : module.instructions()) {
    if (instruction.opcode == spv::OpCapability && instruction.operand(0) == spv::CapabilityLinkage) continue;
    if (!is_linkage(instruction)) writer.copy(instruction);
  }
  return writer.finish();
}

}  // namespace spry::spirv
