// Rewrites a module so that each printf appends a record.
#include "device/print_buffer.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "device/entry_code.hpp"
#include "device/entry_rewriter.hpp"
#include "support/error.hpp"

namespace spry::device {
namespace {

using spirv::Id;
using spirv::Instruction;
using spirv::Module;
using Kind = PrintType::Kind;

std::set<const Instruction*> reachable_calls(const Module& module, const Instruction& entry) {
  std::set<const Instruction*> calls;
  for (const Id function : functions_reached(module, entry)) {
    for (const Instruction& instruction : module.function(function)) {
      if (spirv::print_dialect(module, instruction)) calls.insert(&instruction);
    }
  }
  return calls;
}

class PrintRewriter : EntryRewriter {
 public:
  PrintRewriter(const Module& module, const Shader& shader, RecordSites& sites)
      : EntryRewriter(module, shader), stage_(shader.entry().stage), sites_(sites) {}

  Module run(std::uint32_t set, std::uint32_t binding) {
    declare_buffers(set, binding);
    for (const Instruction* call : reachable_calls(module_, entry_)) {
      code_ = &replacements_[call];
      replace(*call);
    }
    write_module(entry_.operand(1), [&](const Instruction& instruction) {
      if (spirv::print_dialect(module_, instruction)) {
        write(replacements_[&instruction]);
      } else if (is_kept(instruction)) {
        writer_.copy(instruction);
      }
    });
    return writer_.finish();
  }

 private:
  [[nodiscard]] bool is_kept(const Instruction& instruction) const {
    const auto is_other_set = [](const Instruction& each) {
      return each.opcode == spv::OpExtInstImport && each.string(0).starts_with("NonSemantic.") &&
             each.string(0) != spirv::debug_printf_set;
    };
    switch (instruction.opcode) {
      case spv::OpExtInstImport: return instruction.string(0) != spirv::debug_printf_set;
      case spv::OpExtension:
        return instruction.string(0) != "SPV_KHR_non_semantic_info" ||
               std::ranges::any_of(module_.instructions(), is_other_set);
      default: return true;
    }
  }

  void declare_buffers(std::uint32_t set, std::uint32_t binding) {
    const bool is_old = module_.version() < spirv::version_word(1, 3);
    storage_ = is_old ? spv::StorageClassUniform : spv::StorageClassStorageBuffer;
    const Id words = new_type(spv::OpTypeRuntimeArray, {uint_});
    decorate({words, spv::DecorationArrayStride, 4});
    buffer_ = block(storage_, is_old ? spv::DecorationBufferBlock : spv::DecorationBlock, {uint_, uint_, words}, set,
                    binding);
    command_ = block(spv::StorageClassUniform, spv::DecorationBlock, {uint_}, set, binding + 1);
  }

  /// Three words that rise with the invocation, the slowest first. The bits of positive floats rise as they do.
  Words invocation_order() {
    if (stage_ == Stage::vertex) {
      return {constant(0), built_in_words(spv::BuiltInInstanceIndex, uint_, 1)[0],
              built_in_words(spv::BuiltInVertexIndex, uint_, 1)[0]};
    }
    if (stage_ == Stage::fragment) {
      const Words place = built_in_words(spv::BuiltInFragCoord, type(spv::OpTypeFloat, {32}), 4);
      return {constant(0), place[1], place[0]};
    }
    const Words id = built_in_words(spv::BuiltInGlobalInvocationId, uint_, 3);
    return {id[2], id[1], id[0]};
  }

  void append_scalar(Id value, Id its_type, const PrintType& printed, Words& record) {
    if (printed.bits == 64) {
      const Id halves = emit(spv::OpBitcast, type(spv::OpTypeVector, {uint_, 2}), {value});
      for (const std::uint32_t half : {0, 1}) record.push_back(emit(spv::OpCompositeExtract, uint_, {halves, half}));
    } else if (printed.bits == 1) {
      record.push_back(emit(spv::OpSelect, uint_, {value, constant(1), constant(0)}));
    } else if (printed.bits == 32) {
      record.push_back(its_type == uint_ ? value : emit(spv::OpBitcast, uint_, {value}));
    } else if (printed.kind == Kind::floating) {
      record.push_back(emit(spv::OpBitcast, uint_, {emit(spv::OpFConvert, type(spv::OpTypeFloat, {32}), {value})}));
    } else {
      record.push_back(emit(spv::OpUConvert, uint_, {value}));
    }
  }

  void replace(const Instruction& instruction) {
    spirv::PrintCall call(module_, instruction);
    Words record{emit(spv::OpLoad, uint_, {word_at(spv::StorageClassUniform, {command_, constant(0)})}),
                 constant(sites_.size())};
    std::ranges::copy(invocation_order(), std::back_inserter(record));
    for (std::size_t i = 0; i < call.types.size(); ++i) {
      PrintType& printed = call.types[i];
      const Id value = call.arguments[i];
      const Id whole = module_.definition(value).type;
      const Id scalar = printed.count == 1 ? whole : module_.definition(whole).operand(0);
      for (std::uint32_t j = 0; j < printed.count; ++j) {
        append_scalar(printed.count == 1 ? value : emit(spv::OpCompositeExtract, scalar, {value, j}), scalar, printed,
                      record);
      }
      if (printed.kind == Kind::floating && printed.bits < 32) printed.bits = 32;
    }
    if (record.size() > longest_record_words) unsupported("{}: this printf has too many arguments", call.place);
    sites_.push_back({std::move(call), stage_});
    append(record);
  }

  void append(const Words& record) {
    const Id scope =
        constant(module_.declares(spv::CapabilityVulkanMemoryModel) ? spv::ScopeQueueFamily : spv::ScopeDevice);
    const Id zero = constant(0);
    const auto add_to = [&](std::uint32_t counter, Id amount) {
      return emit(spv::OpAtomicIAdd, uint_, {word_at(storage_, {buffer_, constant(counter)}), scope, zero, amount});
    };
    const auto fits = [&](Id start) {
      return emit(spv::OpULessThan, type(spv::OpTypeBool, {}), {start, constant(print_capacity_words)});
    };
    const auto select = [&](Id condition, Id one, Id other) {
      return emit(spv::OpSelect, uint_, {condition, one, other});
    };
    // Once the buffer is full its count stops rising, so that it cannot wrap.
    const Id start = add_to(0, select(fits(add_to(0, zero)), constant(record.size()), zero));
    const Id has_room = fits(start);
    add_to(1, select(has_room, zero, constant(1)));
    const Id first = select(has_room, start, constant(print_scrap_start));
    for (std::uint32_t i = 0; i < record.size(); ++i) {
      const Id index = emit(spv::OpIAdd, uint_, {first, constant(i)});
      const Id word = word_at(storage_, {buffer_, constant(2), index});
      code_->emplace_back(spv::OpStore, Words{word, record[i]});
    }
  }

  Stage stage_;
  RecordSites& sites_;
  std::map<const Instruction*, Code> replacements_;
  spv::StorageClass storage_{};
  Id buffer_ = 0;
  Id command_ = 0;
};

}  // namespace

bool prints(const Shader& shader) {
  return !reachable_calls(*shader.module, entry_point_of(*shader.module, shader)).empty();
}

Module with_print_buffer(const Module& module, const Shader& shader, std::uint32_t set, std::uint32_t binding,
                         RecordSites& sites) {
  return PrintRewriter(module, shader, sites).run(set, binding);
}

}  // namespace spry::device
