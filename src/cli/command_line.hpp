// Declares subcommands and their options. CLI11 does the parsing, and stays in one file because it is slow to compile.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace spry::cli {

enum class ExitStatus { success = 0, program_fault = 1, bad_request = 2, internal_error = 70 };

/// Names are spelt `-o,--output`, and `value` is the word that stands for an option's value in the help. The targets
/// must live until the action has run: keep them in a struct that the action holds by `shared_ptr`.
class Command {
 public:
  explicit Command(CLI::App& app) : app_(&app) {}

  Command& flag(const std::string& names, bool& target, const std::string& help);
  Command& option(const std::string& names, const std::string& value, std::string& target, const std::string& help);
  /// May be repeated, with one value each time.
  Command& option(const std::string& names, const std::string& value, std::vector<std::string>& target,
                  const std::string& help);
  /// Required.
  Command& argument(const std::string& name, std::string& target, const std::string& help);
  /// Takes all the other arguments.
  Command& arguments(const std::string& name, std::vector<std::string>& target, bool required, const std::string& help);
  /// Ends the help, as it is written.
  Command& examples(const std::string& text);

  /// An `Error` that the action throws is printed, and its kind gives the exit status.
  void action(std::function<ExitStatus()> action);

 private:
  CLI::App* app_;
};

class CommandLine {
 public:
  CommandLine();
  ~CommandLine();

  Command add(const std::string& name, const std::string& summary);
  /// A subcommand that reads its arguments itself, since they follow another program's rules.
  using RawAction = std::function<ExitStatus(const std::vector<std::string>& arguments)>;
  void add_raw(const std::string& name, const std::string& summary, RawAction action);
  /// Runs the subcommand that the arguments name, or prints the help. Bad usage is a `request` error.
  ExitStatus run(int count, const char* const* arguments);

 private:
  std::unique_ptr<CLI::App> app_;
  std::map<std::string, RawAction> raw_actions_;
};

}  // namespace spry::cli
