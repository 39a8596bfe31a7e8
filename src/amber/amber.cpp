#include "amber/amber.hpp"

#include <algorithm>
#include <new>

#include "amber/parse/parse.hpp"
#include "amber/run/execute.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/split.hpp"
#include "support/text.hpp"

namespace spry::amber {
namespace {

constexpr std::uint64_t largest_script = 256 << 20;
constexpr std::size_t most_failures = 10;

std::string_view line_of(std::string_view text, std::size_t number) {
  for (; number > 1 && !text.empty(); --number) take_until(text, '\n');
  return take_until(text, '\n');
}

std::string describe(const LineError& error, const std::string& file, std::string_view text) {
  constexpr std::size_t longest_shown = 200;
  // A compiler's message has the line within the shader, and quotes it.
  const std::string start = file + ":";
  std::string_view message = error.message;
  if (message.starts_with(start)) {
    if (!message.substr(start.size()).starts_with(' ')) return error.message;
    message.remove_prefix(start.size() + 1);
  }
  const std::string_view line = line_of(text, error.line);
  return fmt::format("{}:{}: {}\n{:5} | {:.{}}{}", file, error.line, message, error.line, line, longest_shown,
                     line.size() > longest_shown ? " ..." : "");
}

void add(Result& result, Status status, const std::string& message) {
  // What has failed is not excused by something later that cannot run.
  if (result.status == Status::pass) result.status = status;
  result.message += (result.message.empty() ? "" : "\n") + message;
}

void end_with(Result& result, ErrorKind kind, const std::string& message) {
  add(result, kind == ErrorKind::unsupported ? Status::skip : Status::fail, message);
  result.error = kind;
}

Script parse(std::string_view text, const std::filesystem::path& path, const Options& options) {
  Script script = parse_script(text, {path, options.read_picture});
  const auto is_empty = [](const Block& block) { return block.commands.empty(); };
  if (script.shaders.empty() && std::ranges::all_of(script.blocks, is_empty)) {
    bad_program("{} has no shaders and no commands", path.string());
  }
  return script;
}

}  // namespace

void require_target(const std::string& target) {
  Module::from_source("OpCapability Shader", "target", {.target = target, .language = Language::assembly});
}

Result run_script(const std::filesystem::path& path, const Runtime& runtime, const Options& options) {
  const std::string file = path.string();
  Result result;
  std::string text;
  try {
    text = decode_text(read_file(path, largest_script), file);
    execute(parse(text, path, options), runtime, options, [&](const LineError& error) {
      add(result, Status::fail, describe(error, file, text));
      return ++result.failed_expectations < most_failures;
    });
  } catch (const LineError& error) {
    end_with(result, error.kind, describe(error, file, text));
  } catch (const Error& error) {
    end_with(result, error.kind(), error.what());
  } catch (const std::bad_alloc&) {
    end_with(result, ErrorKind::request, file + ": there is not enough memory");
  }
  return result;
}

}  // namespace spry::amber
