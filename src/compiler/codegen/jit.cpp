#include <llvm/ExecutionEngine/Orc/LLJIT.h>

#include <mutex>

#include "compiler/codegen/codegen.hpp"
#include "support/error.hpp"

namespace spry::compiler {
namespace {

void check(llvm::Error error) {
  if (error) bad_request("cannot load the compiled shader: {}", llvm::toString(std::move(error)));
}

template <class Result>
Result checked(llvm::Expected<Result> result) {
  check(result.takeError());
  return std::forward<Result>(*result);
}

/// One for the process while any code is loaded, since making it costs more than linking a kernel.
struct Linker {
  std::unique_ptr<llvm::orc::LLJIT> jit;
  std::mutex mutex;
  std::uint64_t libraries = 0;

  static std::shared_ptr<Linker> shared() {
    static std::mutex guard;
    static std::weak_ptr<Linker> current;
    const std::scoped_lock lock(guard);
    std::shared_ptr<Linker> linker = current.lock();
    if (linker) return linker;
    initialise_llvm();
    linker = std::make_shared<Linker>();
    linker->jit = checked(llvm::orc::LLJITBuilder().setPlatformSetUp(llvm::orc::setUpInactivePlatform).create());
    current = linker;
    return linker;
  }
};

struct LoadedCode {
  LoadedCode() = default;
  LoadedCode(const LoadedCode&) = delete;
  LoadedCode& operator=(const LoadedCode&) = delete;
  ~LoadedCode() {
    const std::scoped_lock lock(linker->mutex);
    if (library != nullptr) llvm::consumeError(linker->jit->getExecutionSession().removeJITDylib(*library));
  }

  std::shared_ptr<Linker> linker = Linker::shared();
  llvm::orc::JITDylib* library = nullptr;
  KernelFunction function = nullptr;
};

}  // namespace

std::shared_ptr<const KernelFunction> load_code(std::string_view object_code) {
  const auto code = std::make_shared<LoadedCode>();
  const std::scoped_lock lock(code->linker->mutex);
  llvm::orc::LLJIT& jit = *code->linker->jit;
  code->library = &checked(jit.createJITDylib(std::to_string(++code->linker->libraries)));
  check(jit.addObjectFile(*code->library, llvm::MemoryBuffer::getMemBufferCopy(object_code)));
  code->function = checked(jit.lookup(*code->library, kernel_symbol)).toPtr<KernelFunction>();
  return {code, &code->function};
}

}  // namespace spry::compiler
