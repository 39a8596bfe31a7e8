#include "cli/render/render_command.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <memory>

#include "cli/options.hpp"
#include "cli/render/shadertoy.hpp"
#include "cli/signals.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace spry::cli {
namespace {

constexpr const char* examples =
    R"(Without VERTEX, a triangle covers the picture and gives a vec2 from 0 to 1 at location 0.
Values are as in spry run, and also feed vertex inputs. --print, --save and --expect also take
a fragment output's name, @LOCATION and @depth.

Examples:
  spry render waves.frag time=1.5 --size 800x600 -o waves.png
  spry render shadertoy.glsl iTime=4 iChannel0=rock.jpg --size 1280x720 -o frame.png
  spry render flat.vert flat.frag 'position=[[0,-1],[1,1],[-1,1]]' --size 256x256 -o triangle.png
  spry render mesh.vert mesh.frag position=p.npy indices=faces.csv mvp=camera.json skin=skin.png,mips \
      --depth --cull back --samples 4 --size 1024x768 -o mesh.png)";

struct RenderOptions {
  std::vector<std::string> words;
  std::string output;
  DrawJob job;
  SessionOptions session;
};

bool is_assignment(const std::string& word) {
  std::error_code ignored;
  return word.find('=') != std::string::npos && !std::filesystem::exists(word, ignored);
}

/// A file's place on the command line says its stage, unless its name could.
SourceOptions source_for(SourceOptions source, const std::filesystem::path& file, Stage stage, std::string entry) {
  const auto is_neutral = [](const std::string& extension) {
    return extension.empty() || extension == ".glsl" || extension == ".hlsl" || extension == ".slang" ||
           extension == ".txt";
  };
  if (source.stage.empty() && is_neutral(extension_of(file)) && is_neutral(extension_of(file.stem()))) {
    source.stage = to_string(stage);
  }
  source.entry = std::move(entry);
  return source;
}

void refuse_other_stages(const Module& module) {
  const std::vector<Entry>& entries = module.manifest().entries;
  const auto draws = [](const Entry& entry) { return entry.stage == Stage::vertex || entry.stage == Stage::fragment; };
  if (entries.empty() || std::ranges::any_of(entries, draws)) return;
  unsupported("{} is a {} shader, but spry render takes vertex and fragment shaders{}", module.name(),
              to_string(entries[0].stage), entries[0].stage == Stage::compute ? "; see spry run" : " alone");
}

/// Where the name does not settle it, any will do, because building the pipeline then says what is wrong.
const Entry& fragment_entry(const Module& module, const std::string& name) {
  const Entry* found = nullptr;
  for (const Entry& entry : module.manifest().entries) {
    if (entry.stage == Stage::fragment && (found == nullptr || entry.name == name)) found = &entry;
  }
  if (found == nullptr)
    bad_request("{} has no fragment entry; the order is spry render [VERTEX] FRAGMENT", module.name());
  return *found;
}

class Render {
 public:
  Render(const DrawJob& job, Session& session, const std::vector<std::string>& words, std::string output)
      : job_(job), output_(std::move(output)), canvas_(job.state), session_(session) {
    const auto first_assignment = std::ranges::find_if(words, is_assignment);
    files_.assign(words.begin(), first_assignment);
    assignments_.assign(first_assignment, words.end());
    if (files_.empty()) bad_request("name a fragment shader before the values\nSee spry render --help.");
    const SessionOptions& options = session.options();
    const OutputOptions& outputs = options.outputs;
    if (output_.empty() && outputs.saves.empty() && outputs.prints.empty() && outputs.expectations.empty() &&
        !options.json && !options.source.needs_cpu() && !session.is_observed()) {
      bad_request("{}: say where the picture goes, with -o FILE", files_.back());
    }
    stop_on_interrupt(files_.back());
  }

  ExitStatus perform() {
    const std::vector<Module> modules = load();
    return session_.on_preferred_device([&](const Runtime& runtime) {
      Render attempt = *this;  // Drawing changes the values and the canvas.
      return session_.naming_files(
          [&] { return attempt.draw(runtime, session_.compile([&] { return attempt.build(runtime, modules); })); });
    });
  }

 private:
  /// The fragment stage's module is last.
  std::vector<Module> load() {
    std::vector<std::string> files = files_;
    const std::string extension = extension_of(files[0]);
    const bool is_compiled_by_entry = extension == ".hlsl" || extension == ".slang" || extension == ".wgsl";
    if (files.size() == 1 && !job_.vertex_entry.empty() && is_compiled_by_entry) {
      files.push_back(files[0]);
    }
    const SourceOptions& source = session_.options().source;
    std::vector<Module> modules;
    for (const std::string& file : files) {
      modules.push_back(session_.load(&file == &files.back()
                                          ? source_for(source, file, Stage::fragment, source.entry)
                                          : source_for(source, file, Stage::vertex, job_.vertex_entry),
                                      file));
      refuse_other_stages(modules.back());
    }
    if (files.size() > 2) bad_request("spry render takes one or two shaders, not {}", fmt::join(files, ", "));
    return modules;
  }

  /// That of the picture's file, or else the highest of any that is saved; and no less than that of a given picture.
  [[nodiscard]] Precision usual_precision() const {
    Precision precision = output_.empty() ? Precision::unorm8 : precision_of(output_);
    for (const std::string& save : session_.options().outputs.saves) {
      const std::string file = split_assignment(save, "--save NAME=FILE").second;
      if (output_.empty()) precision = std::max(precision, precision_of(file));
    }
    for (const std::string& assignment : assignments_) {
      const std::string value = split_assignment(assignment, "NAME=VALUE").second;
      if (gives_16_bit_picture(value)) precision = std::max(precision, Precision::unorm16);
    }
    return precision;
  }

  RenderPipeline build(const Runtime& runtime, const std::vector<Module>& modules) {
    const std::string& entry = session_.options().source.entry;
    RenderState state =
        canvas_.state_for(fragment_entry(modules.back(), entry), usual_precision(), session_.options().outputs.saves);
    state.vertex_entry = job_.vertex_entry;
    state.fragment_entry = entry;
    state.constants = parse_constants(session_.options().constants);
    const Program first = runtime.load(modules.front());
    return modules.size() == 1 ? first.render(state) : first.render(runtime.load(modules.back()), state);
  }

  ExitStatus draw(const Runtime& runtime, const RenderPipeline& pipeline) {
    OutputOptions outputs = session_.options().outputs;
    if (!output_.empty()) {
      if (canvas_.first_name().empty()) bad_request("the fragment shader has no colour output for -o to save");
      outputs.saves.push_back(canvas_.first_name() + "=" + output_);
    }
    const Geometry geometry = job_.geometry.read(assignments_, runtime, pipeline);
    const bool is_toy = is_shadertoy(pipeline.parameters());
    if (is_toy) add_shadertoy_defaults(assignments_, runtime, pipeline.parameters(), canvas_.width, canvas_.height);
    Workspace workspace(runtime, pipeline.parameters(), assignments_);
    if (is_toy) workspace.make_pictures_opaque();
    const PassTargets targets = canvas_.make_targets(runtime, workspace);
    // A draw that is recorded and dropped checks and uploads the values, so the first repeat is timed like the others.
    Frame rehearsal = runtime.frame();
    session_.compile([&] { return rehearsal.pass(targets).draw(pipeline, workspace.bindings(), geometry); });
    return session_.finish(runtime, workspace, outputs,
                           [&] { return pipeline.draw(targets, workspace.bindings(), geometry); });
  }

  const DrawJob& job_;
  std::string output_;
  Canvas canvas_;
  Session& session_;
  std::vector<std::string> files_;
  std::vector<std::string> assignments_;
};

}  // namespace

void DrawJob::add_to(Command& command) {
  state.add_to(command);
  geometry.add_to(command);
  command.option("--vertex-entry", "NAME", vertex_entry, "The vertex entry; --entry is the fragment's");
}

ExitStatus DrawJob::perform(Session& session, const std::vector<std::string>& words, const std::string& output) const {
  return Render(*this, session, words, output).perform();
}

void add_render(CommandLine& command_line) {
  const auto options = std::make_shared<RenderOptions>();
  Command command =
      command_line.add("render", "Draw a picture with a fragment shader, or a vertex and a fragment shader");
  command
      .arguments("SHADERS", options->words, true, "[VERTEX] FRAGMENT, then NAME=VALUE for each binding or vertex input")
      .option("-o,--output", "FILE", options->output, "Save the first colour output as .png, .jpg, .hdr, .npy...");
  options->job.add_to(command);
  options->session.add_to(command);
  command.examples(examples).action([options] {
    Session session(options->session);
    return options->job.perform(session, options->words, options->output);
  });
}

}  // namespace spry::cli
