#include "cli/run.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "cli/command.hpp"
#include "cli/render.hpp"
#include "envpack/error.hpp"
#include "envpack/version.hpp"

namespace envpack::cli {
namespace {

int parse_and_run(std::vector<std::string> arguments, const Console& console) {
  const std::string version_line = fmt::format("envpack {}", version());
  CLI::App app("Packs Python environments into archives that work where they land.", "envpack");
  app.set_version_flag("--version", version_line);
  app.require_subcommand(0, 1);
  std::vector<std::pair<CLI::App*, Action>> commands;
  const auto add = [&](const char* name, const char* summary, Action (*define)(CLI::App&)) {
    CLI::App* command = app.add_subcommand(name, summary);
    commands.emplace_back(command, define(*command));
    command->set_version_flag("--version", version_line);
  };
  add("pack", "Pack an environment into an archive", define_pack);

  arguments.erase(arguments.begin());
  std::ranges::reverse(arguments);
  try {
    app.parse(arguments);
  } catch (const CLI::Success& request) {
    return app.exit(request, console.out, console.err);
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    throw UsageError(
        error.what(), "",
        fmt::format("see `envpack {}--help`", chosen.empty() ? "" : chosen[0]->get_name() + " "));
  }
  for (const auto& [command, action] : commands) {
    if (command->parsed()) return action(console);
  }
  console.err << app.help();
  return kCannotRun;
}

}  // namespace

int run(std::vector<std::string> arguments, const Console& console) {
  try {
    const int status = parse_and_run(std::move(arguments), console);
    if (!console.out.flush()) throw Error("cannot write standard output");
    return status;
  } catch (const UsageError& error) {
    console.err << render_error(error);
    return kCannotRun;
  } catch (const Error& error) {
    console.err << render_error(error);
  } catch (const std::exception& error) {
    console.err << render_error(Error(error.what()));
  }
  return kFailure;
}

}  // namespace envpack::cli
