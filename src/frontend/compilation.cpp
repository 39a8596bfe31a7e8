#include "frontend/compilation.hpp"

#include "spirv/binary.hpp"
#include "spirv/writer.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace spry::frontend {

Compilation::Compilation(const std::string& text, std::string name, std::string_view extension)
    : name_(std::move(name)),
      input_((folder_.path() / std::filesystem::path(name_).stem()).string() + std::string(extension)) {
  PendingFile(input_, text, false).commit();
}

std::optional<spirv::Module> Compilation::run(const std::vector<std::string>& command) const {
  const std::filesystem::path log = folder_.path() / "log.txt";
  const std::optional<int> status = run_program(command, log);
  if (!status) return std::nullopt;
  if (*status == 0 && std::filesystem::exists(output())) {
    return with_users_file(spirv::read_binary(read_file(output()), name_));
  }
  std::string report = read_file(log);
  for (std::size_t at = report.find(input_); at != std::string::npos; at = report.find(input_, at + name_.size())) {
    report.replace(at, input_.size(), name_);
  }
  report.erase(report.find_last_not_of(" \n") + 1);
  bad_program("{}: {} could not compile it:\n{}", name_, command[0], report);
}

spirv::Module Compilation::with_users_file(const spirv::Module& module) const {
  // A compiler may have made the path relative, or resolved its links.
  const std::string copy = (folder_.path().filename() / std::filesystem::path(input_).filename()).string();
  spirv::Writer writer(module);
  for (const spirv::Instruction& instruction : module.instructions()) {
    if (instruction.opcode == spv::OpString && instruction.string(0).ends_with(copy)) {
      writer.add(spv::OpString, spirv::string_words(name_, {instruction.result}));
    } else {
      writer.copy(instruction);
    }
  }
  return writer.finish();
}

}  // namespace spry::frontend
