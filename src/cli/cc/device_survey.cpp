#include "cli/cc/device_survey.hpp"

#include <algorithm>
#include <set>

#include "cli/cc/cuda_globals.hpp"
#include "cli/cc/shared_exchange.hpp"
#include "cuda/image.hpp"
#include "support/error.hpp"

namespace spry::cli::cc {
namespace {

bool has_wide_integer(std::string_view line) {
  const std::size_t at = line.find(" i128");
  return at != std::string_view::npos && (at + 5 == line.size() || contains(" ,)", line.substr(at + 5, 1)));
}

class Inspector {
 public:
  Inspector(const Listing& listing, const std::string& source, bool will_link)
      : listing_(listing), source_(source), will_link_(will_link) {}

  void run() {
    for (const Global& global : listing_.globals) {
      if (!global.is_variable() && global.is_strong()) visit(*(root_ = &global));
    }
    for (const Global& global : listing_.globals) {
      if (global.is_variable() && !global.name.starts_with("llvm.")) check_variable(global);
    }
  }

 private:
  void visit(const Global& function) {
    if (!finished_.insert(&function).second) return;
    open_.insert(&function);
    for (const std::string& line : function.body) check_instruction(line);
    open_.erase(&function);
  }

  void check_instruction(const std::string& line) {
    const std::string_view callee = callee_of(line);
    if (contains(line, " call ") && contains(line, " asm ")) refuse(line, "inline assembly (PTX)");
    if (callee.starts_with('%')) refuse(line, "a call through a function pointer or of a virtual function");
    if (contains(line, " = alloca ") && (contains(line, ", i64 %") || contains(line, ", i32 %"))) {
      refuse(line, "an array whose size is known only at run time");
    }
    if (has_wide_integer(line)) refuse(line, "a 128-bit integer");
    for (const std::string_view name : globals_in(line)) {
      const Global* global = listing_.find(name);
      if (global == nullptr || is_built_in(name)) continue;
      const bool is_called = !callee.empty() && name.data() == callee.data() + 1;
      if (name.starts_with("_ZTV")) refuse(line, "an object with virtual functions");
      if (!global->is_variable() && !is_called) refuse(line, "a pointer to " + quoted(*global));
      if (!global->is_defined() && !is_shared(*global) && !will_link_) refuse_undefined(line, *global);
      if (open_.contains(global)) refuse(line, "recursion, in " + quoted(*global));
      visit(*global);
    }
  }

  void check_variable(const Global& variable) const {
    for (const std::string_view name : globals_in(variable.head)) {
      const Global* global = listing_.find(name);
      if (global == nullptr || global->is_variable()) continue;
      unsupported("{}: the device variable {} holds a pointer to the function {}, which spry does not support", source_,
                  quoted(variable), quoted(*global));
    }
    // LLVM 22 gives such a pointer a wrong offset.
    if (contains(variable.head, " getelementptr ") && globals_in(variable.head).size() > 1) {
      unsupported(
          "{}: the device variable {} starts as a pointer into the middle of another, which spry does not "
          "support; set it in a kernel or with cudaMemcpyToSymbol",
          source_, quoted(variable));
    }
    if (will_link_ && is_managed(variable) && !starts_as_zero(variable)) {
      unsupported("{}: the managed variable {} has an initial value, which spry does not support with -rdc", source_,
                  quoted(variable));
    }
  }

  static std::string quoted(const Global& global) { return fmt::format("\"{}\"", source_name(global.name)); }

  [[nodiscard]] std::string place_of(const std::string& line) const {
    const std::string place = listing_.place_of(line);
    return place.empty() ? source_ : place;
  }

  [[noreturn]] void refuse(const std::string& line, const std::string& construct) const {
    unsupported("{}: {} uses {}, which spry does not support in device code", place_of(line), quoted(*root_),
                construct);
  }

  [[noreturn]] void refuse_undefined(const std::string& line, const Global& global) const {
    bad_program("{}: {} uses {}, which this file's device code does not define; if another file does, add -rdc=true",
                place_of(line), quoted(*root_), quoted(global));
  }

  const Listing& listing_;
  const std::string& source_;
  bool will_link_;
  const Global* root_ = nullptr;
  std::set<const Global*> open_;
  std::set<const Global*> finished_;
};

/// Code from before CUDA 9 counts on a warp's step, through volatile or shared memory. So may another file's.
bool depends_on_warp(const Listing& listing, const Global& function, std::set<const Global*>& seen) {
  if (!seen.insert(&function).second || function.is_variable()) return false;
  if (!function.is_defined()) {
    return !is_built_in(function.name) || contains(function.name, "GroupNonUniform") ||
           contains(function.name, "BuiltInSubgroup");
  }
  if (exchanges_without_barrier(listing, function)) return true;
  return std::ranges::any_of(function.body, [&](const std::string& line) {
    const std::string_view callee = callee_of(line);
    const Global* next = callee.empty() ? nullptr : listing.find(callee.substr(1));
    const bool is_warp_barrier = contains(callee, "__spirv_ControlBarrier") && contains(line, "(i32 3,");
    return contains(line, " volatile ") || is_warp_barrier ||
           (next != nullptr && depends_on_warp(listing, *next, seen));
  });
}

}  // namespace

void refuse_unsupported(const Listing& listing, const std::string& source, bool will_link) {
  Inspector(listing, source, will_link).run();
}

std::string write_notes(const Listing& listing, const std::string& source, const std::string& link_suffix) {
  std::string notes;
  const auto add = [&](std::string_view note, std::string_view value) {
    notes += fmt::format("{}{}\n", note, value.substr(0, value.find('\n')));
  };
  add(cuda::note::source, source);
  if (!link_suffix.empty()) add(cuda::note::link_suffix, link_suffix);
  for (const Global& global : listing.globals) {
    std::string_view name = global.name;
    if (name.ends_with(link_suffix)) name.remove_suffix(link_suffix.size());
    std::set<const Global*> seen;
    if (global.is_kernel() && depends_on_warp(listing, global, seen)) add(cuda::note::warp_kernel, name);
    if (is_managed(global)) add(cuda::note::managed_variable, name);
    if (is_managed(global) && !starts_as_zero(global)) add(cuda::note::initialised_variable, name);
  }
  return notes;
}

}  // namespace spry::cli::cc
