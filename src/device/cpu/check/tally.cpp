#include "device/cpu/check/tally.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace spry::device::cpu {
namespace {

using namespace compiler::check;

std::string spell(const InvocationId& id) { return fmt::format("({},{},{})", id[0], id[1], id[2]); }

/// `shared "partial[3]"`.
std::string spell(const Site& site, const std::string& element) {
  constexpr const char* spaces[] = {"", "buffer ", "shared ", "private ", "constant ", "image "};
  const char* space = spaces[static_cast<int>(site.space)];
  if (!site.path.variable.empty()) return fmt::format("{}\"{}\"", space, element);
  return fmt::format("{}memory without a name{}", space, element.empty() ? "" : ", at " + element);
}

std::string_view verb_of(const Site& site) {
  return site.action == Action::read ? "reads" : site.action == Action::update ? "updates" : "writes";
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

class Describer {
 public:
  Describer(const Tally& tally, const Sites& sites, const spirv::Module& module, spirv::SourceText& source)
      : incident_(tally.first),
        sites_(sites),
        module_(module),
        source_(source),
        site_(sites.all.at(incident_.request.site)) {
    finding_.count = tally.count;
  }

  Finding run() {
    finding_.at = occurrence(site_, incident_.invocation);
    switch (incident_.request.event) {
      case Event::outside: describe_outside(); break;
      case Event::bad_index: describe_index(); break;
      case Event::use: describe_use(); break;
      case Event::arrive: describe_barrier(); break;
      default: describe_race();
    }
    return std::move(finding_);
  }

 private:
  Occurrence occurrence(const Site& site, const InvocationId& invocation) {
    std::string text = site.line != 0 ? source_.line(site.file, site.line) : source_.instruction(site.instruction);
    return {site.line != 0 ? site.file : module_.name(), site.line, site.instruction, std::move(text), invocation};
  }

  /// `at line 11`, as seen from the finding's own place.
  [[nodiscard]] std::string other_place() const {
    const Occurrence& other = *finding_.other;
    if (other.line == 0) return fmt::format("at instruction {}", other.instruction);
    return other.file == finding_.at.file ? fmt::format("at line {}", other.line)
                                          : fmt::format("at {}:{}", other.file, other.line);
  }

  std::string name(const Site& site, std::string element) {
    finding_.variable = site.path.variable;
    finding_.element = std::move(element);
    return spell(site, finding_.element);
  }

  void say_out_of_bounds(const std::string& element, const std::string& reason) {
    finding_.kind = FindingKind::out_of_bounds;
    finding_.message = fmt::format("out of bounds in {}: invocation {} {} {}", name(site_, element),
                                   spell(incident_.invocation), verb_of(site_), reason);
  }

  void describe_outside() {
    const Path& path = site_.path;
    const std::int64_t offset = incident_.numbers[0];
    const std::int64_t size = incident_.numbers[1];
    if (incident_.pointer != Incident::Pointer::valid) {
      constexpr const char* reasons[] = {"", "through a null pointer", "memory that has been freed",
                                         "through a pointer that is in no allocation"};
      return say_out_of_bounds(path.variable, reasons[static_cast<int>(incident_.pointer)]);
    }
    const std::int64_t stride = path.steps.size() == 1 ? static_cast<std::int64_t>(path.steps[0].stride) : 0;
    const std::int64_t room =
        size - static_cast<std::int64_t>(path.start) - std::min<std::int64_t>(incident_.request.detail, stride);
    const std::string extent =
        stride == 0 ? counted(size, "byte") : counted(room < 0 ? 0 : room / stride + 1, "element");
    say_out_of_bounds(path.element_at(offset), offset < 0 ? "before its start" : "past its " + extent);
  }

  void describe_index() {
    const Path& path = site_.path;
    const std::vector<std::optional<std::int64_t>> indices(
        incident_.numbers.begin(), incident_.numbers.begin() + std::min(path.steps.size(), incident_.numbers.size()));
    std::string reason = site_.space == Space::image ? "a texel that it does not have" : "outside an array";
    for (std::size_t i = indices.size(); i-- > 0;) {
      const std::uint64_t length = path.steps[i].length;
      if (length != 0 && static_cast<std::uint64_t>(*indices[i]) >= length)
        reason = fmt::format("index {} of {}", *indices[i], counted(static_cast<std::int64_t>(length), "element"));
    }
    say_out_of_bounds(path.element(indices), reason);
  }

  void describe_race() {
    finding_.kind = FindingKind::race;
    const Site& other = sites_.all.at(incident_.other_site);
    finding_.other = occurrence(other, incident_.other_invocation);
    const bool is_update = other.action == Action::update;
    const char* other_verb =
        incident_.other_is_earlier ? (is_update ? "updated" : "wrote") : (is_update ? "updates" : "writes");
    const std::string element =
        site_.space == Space::image ? site_.path.variable : site_.path.element_at(incident_.numbers[0]);
    finding_.message =
        fmt::format("race on {}: invocation {} {} what {} {} {}, {}", name(site_, element), spell(incident_.invocation),
                    incident_.reads                  ? "reads"
                    : site_.action == Action::update ? "updates"
                                                     : "writes",
                    spell(incident_.other_invocation), other_verb, other_place(),
                    incident_.spans_groups ? "in another workgroup" : "with no barrier between");
  }

  void describe_barrier() {
    const auto [x, y, z] = sites_.workgroup_size;
    finding_.kind = FindingKind::barrier_divergence;
    finding_.message =
        fmt::format("only {} of a workgroup's {} invocations reach this barrier: {} does and {} does not",
                    incident_.numbers[0], x * y * z, spell(incident_.invocation), spell(incident_.other_invocation));
  }

  void describe_use() {
    constexpr const char* uses[] = {"decides a branch", "is used in an address", "is used in an atomic update",
                                    "is stored to a buffer or image", "reaches an output"};
    const Site& origin = sites_.all.at(incident_.other_site);
    const char* use = uses[incident_.request.detail];
    const bool has_place = static_cast<Use>(incident_.request.detail) != Use::output;
    const bool is_arithmetic = origin.action >= Action::divide;
    finding_.other = occurrence(origin, incident_.invocation);
    if (is_arithmetic || !has_place) std::swap(finding_.at, *finding_.other);
    const bool is_elsewhere = has_place && (origin.line != site_.line || origin.line == 0);
    if (!is_elsewhere) finding_.other.reset();
    const std::string who = spell(incident_.invocation);
    if (is_arithmetic) {
      constexpr const char* faults[] = {"divides by zero, or overflows in a division", "shifts by the width or more",
                                        "converts a float that the integer cannot hold",
                                        "takes a bit field past the width"};
      finding_.kind = FindingKind::undefined_arithmetic;
      finding_.message = fmt::format("undefined arithmetic: invocation {} {}, and the result {}{}", who,
                                     faults[static_cast<int>(origin.action) - static_cast<int>(Action::divide)], use,
                                     is_elsewhere ? " " + other_place() : "");
      return;
    }
    const Path& path = origin.path;
    const std::int64_t element = incident_.numbers[0];
    const bool is_known = element + 1 != std::int64_t{1} << sites_.element_bits;
    const auto offset = static_cast<std::int64_t>(path.start) + (element << path.aligned_bits());
    finding_.kind = FindingKind::uninitialized;
    finding_.message = fmt::format("uninitialized {}{} {} in invocation {}",
                                   name(origin, is_known ? path.element_at(offset) : path.element({})),
                                   is_elsewhere ? ", read " + other_place() + "," : "", use, who);
  }

  const Incident& incident_;
  const Sites& sites_;
  const spirv::Module& module_;
  spirv::SourceText& source_;
  const Site& site_;
  Finding finding_;
};

}  // namespace

Finding describe(const Tally& tally, const Sites& sites, const spirv::Module& module, spirv::SourceText& source) {
  return Describer(tally, sites, module, source).run();
}

}  // namespace spry::device::cpu
