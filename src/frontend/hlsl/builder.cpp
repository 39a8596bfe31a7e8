#include "frontend/hlsl/builder.hpp"

#include <algorithm>

#include "spirv/writer.hpp"

namespace spry::frontend::hlsl {
namespace {

void put_instruction(std::vector<std::uint32_t>& into, spv::Op opcode, const std::vector<std::uint32_t>& words) {
  into.push_back(static_cast<std::uint32_t>(words.size() + 1) << spv::WordCountShift | opcode);
  into.insert(into.end(), words.begin(), words.end());
}

std::vector<std::uint32_t> words_for(Id type, Id result, const Words& operands) {
  std::vector<std::uint32_t> words;
  words.reserve(operands.size() + 2);
  if (type != 0) words.push_back(type);
  if (result != 0) words.push_back(result);
  for (const Word& word : operands) words.push_back(word.value);
  return words;
}

bool is_terminator(spv::Op opcode) { return opcode >= spv::OpBranch && opcode <= spv::OpUnreachable; }

}  // namespace

Id Builder::declare(spv::Op opcode, Id type, const Words& operands, std::uint32_t variant) {
  Stream key = words_for(type, 0, operands);
  key.insert(key.end(), {static_cast<std::uint32_t>(opcode), variant});
  Id& id = declared_[std::move(key)];
  if (id == 0) id = define(new_id(), opcode, type, operands);
  return id;
}

Id Builder::declare_text(spv::Op opcode, std::string_view text) {
  Words operands;
  for (const std::uint32_t word : spirv::string_words(text)) operands.push_back(literal(word));
  return declare(opcode, 0, operands);
}

Id Builder::define(Id id, spv::Op opcode, Id type, Words operands) {
  globals_[id] = {opcode, type, std::move(operands)};
  return id;
}

const Builder::Definition* Builder::find(Id id) const {
  const auto found = globals_.find(id);
  return found == globals_.end() ? nullptr : &found->second;
}

void Builder::use(Id id) {
  if (used_.insert(id).second) uses_.push_back(id);
}

void Builder::require_with(Id global, spv::Capability capability) {
  std::vector<spv::Capability>& needed = globals_.at(global).capabilities;
  if (std::ranges::count(needed, capability) == 0) needed.push_back(capability);
}

void Builder::name(Id id, std::string_view text) {
  annotations_.push_back({id, spv::OpName, spirv::string_words(text, {id})});
}

void Builder::name_member(Id structure, std::uint32_t member, std::string_view text) {
  annotations_.push_back({structure, spv::OpMemberName, spirv::string_words(text, {structure, member})});
}

void Builder::decorate(Id id, spv::Decoration decoration, std::vector<std::uint32_t> operands) {
  operands.insert(operands.begin(), {id, static_cast<std::uint32_t>(decoration)});
  annotations_.push_back({id, spv::OpDecorate, std::move(operands)});
}

void Builder::decorate_member(Id structure, std::uint32_t member, spv::Decoration decoration,
                              std::vector<std::uint32_t> operands) {
  operands.insert(operands.begin(), {structure, member, static_cast<std::uint32_t>(decoration)});
  annotations_.push_back({structure, spv::OpMemberDecorate, std::move(operands)});
}

void Builder::add_source(std::string_view file, std::string_view text) {
  constexpr std::size_t longest_piece = 200'000;  // An instruction has at most 65,535 words.
  constexpr std::uint32_t shader_model = 600;
  const Id name = declare_text(spv::OpString, file);
  use(name);
  put_instruction(sources_, spv::OpSource,
                  spirv::string_words(text.substr(0, longest_piece), {spv::SourceLanguageHLSL, shader_model, name}));
  for (std::size_t at = longest_piece; at < text.size(); at += longest_piece) {
    put_instruction(sources_, spv::OpSourceContinued, spirv::string_words(text.substr(at, longest_piece)));
  }
}

void Builder::add_note(std::string_view text) {
  put_instruction(sources_, spv::OpSourceExtension, spirv::string_words(text));
}

void Builder::write(Stream& into, spv::Op opcode, Id type, Id result, const Words& operands) {
  if (type != 0) use(type);
  if (result != 0) used_.insert(result);
  for (const Word& word : operands) {
    if (word.is_id) use(word.value);
  }
  put_instruction(into, opcode, words_for(type, result, operands));
}

std::vector<Id> Builder::begin_function(Id id, Id result_type, const std::vector<Id>& parameter_types) {
  Words signature{result_type};
  signature.insert(signature.end(), parameter_types.begin(), parameter_types.end());
  Stream& head = functions_.emplace_back().head;
  write(head, spv::OpFunction, result_type, id, {literal(0), declare(spv::OpTypeFunction, 0, signature)});
  std::vector<Id> parameters;
  for (const Id type : parameter_types)
    write(head, spv::OpFunctionParameter, type, parameters.emplace_back(new_id()), {});
  write(head, spv::OpLabel, 0, new_id(), {});
  return parameters;
}

void Builder::end_function() {
  for (const Stream* part : {&functions_.back().head, &functions_.back().body}) {
    finished_functions_.insert(finished_functions_.end(), part->begin(), part->end());
  }
  put_instruction(finished_functions_, spv::OpFunctionEnd, {});
  functions_.pop_back();
}

Id Builder::local_variable(Id pointer_type, Id initialiser) {
  Words operands{literal(spv::StorageClassFunction)};
  if (initialiser != 0) operands.emplace_back(initialiser);
  const Id id = new_id();
  write(functions_.back().head, spv::OpVariable, pointer_type, id, operands);
  return id;
}

void Builder::write_line() {
  Function& function = functions_.back();
  if (function.line == line_) return;
  function.line = line_;
  if (line_.first == 0) return put_instruction(function.body, spv::OpNoLine, {});
  write(function.body, spv::OpLine, 0, 0, {line_.first, literal(line_.second), literal(0)});
}

Id Builder::emit(spv::Op opcode, Id type, const Words& operands) {
  const Id id = new_id();
  ++emitted_;
  if (!is_reachable()) return id;
  write_line();
  write(functions_.back().body, opcode, type, id, operands);
  return id;
}

void Builder::perform(spv::Op opcode, const Words& operands) {
  ++emitted_;
  if (!is_reachable()) return;
  write_line();
  write(functions_.back().body, opcode, 0, 0, operands);
  if (!is_terminator(opcode)) return;
  functions_.back().is_open = false;
  for (const Word& word : operands) {
    if (word.is_id) branch_targets_.insert(word.value);
  }
}

void Builder::branch(Id label) {
  const Line line = std::exchange(line_, functions_.back().line);
  perform(spv::OpBranch, {label});
  line_ = line;
}

void Builder::begin_block(Id label, Id header) {
  branch(label);
  if (!is_used(label)) return;
  Function& function = functions_.back();
  put_instruction(function.body, spv::OpLabel, {label});
  function.line = {};
  function.is_open = branch_targets_.contains(label);
  if (function.is_open) return;
  put_instruction(function.body, header != 0 ? spv::OpBranch : spv::OpUnreachable,
                  header != 0 ? Stream{header} : Stream{});
}

void Builder::write_global(Id id, std::unordered_set<Id>& written, std::map<spv::Op, Stream>& sections) {
  const Definition* definition = find(id);
  if (definition == nullptr || !written.insert(id).second) return;
  write_global(definition->type, written, sections);
  for (const Word& word : definition->operands) {
    if (word.is_id) write_global(word.value, written, sections);
  }
  used_.insert(id);
  capabilities_.insert(definition->capabilities.begin(), definition->capabilities.end());
  const spv::Op opcode = definition->opcode;
  const bool has_own_section = opcode == spv::OpString || opcode == spv::OpExtInstImport;
  put_instruction(sections[has_own_section ? opcode : spv::OpVariable], opcode,
                  words_for(definition->type, id, definition->operands));
}

std::vector<std::uint32_t> Builder::finish(std::uint32_t version, spv::ExecutionModel model, Id entry,
                                           std::string_view name) {
  std::map<spv::Op, Stream> sections;
  std::unordered_set<Id> written;
  std::ranges::sort(uses_);
  Stream entry_point = spirv::string_words(name, {static_cast<std::uint32_t>(model), entry});
  for (const Id id : uses_) {
    write_global(id, written, sections);
    const Definition* variable = find(id);
    if (variable == nullptr || variable->opcode != spv::OpVariable) continue;
    const std::uint32_t storage = variable->operands[0].value;
    if (storage == spv::StorageClassInput || storage == spv::StorageClassOutput) entry_point.push_back(id);
  }
  std::set<Stream> seen;
  for (const auto& [target, opcode, operands] : annotations_) {
    Stream words;
    put_instruction(words, opcode, operands);
    if (!is_used(target) || !seen.insert(words).second) continue;
    Stream& section = sections[opcode == spv::OpName || opcode == spv::OpMemberName ? spv::OpName : spv::OpDecorate];
    section.insert(section.end(), words.begin(), words.end());
  }

  Stream module{spv::MagicNumber, version, 0, bound_, 0};
  const auto append = [&](const Stream& part) { module.insert(module.end(), part.begin(), part.end()); };
  for (const spv::Capability each : capabilities_) put_instruction(module, spv::OpCapability, {each});
  for (const std::string& each : extensions_) put_instruction(module, spv::OpExtension, spirv::string_words(each));
  append(sections[spv::OpExtInstImport]);
  put_instruction(module, spv::OpMemoryModel, {spv::AddressingModelLogical, spv::MemoryModelGLSL450});
  put_instruction(module, spv::OpEntryPoint, entry_point);
  for (auto [mode, operands] : modes_) {
    operands.insert(operands.begin(), {entry, static_cast<std::uint32_t>(mode)});
    put_instruction(module, spv::OpExecutionMode, operands);
  }
  append(sections[spv::OpString]);
  append(sources_);
  for (const spv::Op section : {spv::OpName, spv::OpDecorate, spv::OpVariable}) append(sections[section]);
  append(finished_functions_);
  return module;
}

}  // namespace spry::frontend::hlsl
