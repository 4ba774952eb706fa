#include <fmt/format.h>

#include "base/quote.hpp"
#include "cli/command.hpp"
#include "cli/json.hpp"
#include "cli/render.hpp"
#include "envpack/cache.hpp"

namespace envpack::cli {
namespace {

struct CacheArguments {
  std::string action;
  std::string max_size;
  bool json = false;
};

std::string cache_report(bool as_json) {
  const CacheInfo info = cache_info();
  Json kinds = Json::array();
  std::string text = fmt::format("{}\n  {} of {}\n\n", printable(info.directory.string()),
                                 render_size(info.bytes), render_size(info.limit));
  for (const CacheUse& use : info.kinds) {
    kinds.push_back({{"kind", use.kind}, {"entries", use.entries}, {"size", use.bytes}});
    text += fmt::format("  {:10}{:>8}  {}\n", use.kind, render_size(use.bytes),
                        counted(use.entries, "entry", "entries"));
  }
  return !as_json ? text
                  : render_json({{"directory", json_text(info.directory.string())},
                                 {"size", info.bytes},
                                 {"limit", info.limit},
                                 {"kinds", kinds}});
}

int run_cache(const CacheArguments& arguments, const Console& console) {
  const std::string action = lowercase(arguments.action);
  if (!is_one_of(action, {"info", "prune", "clean"}))
    throw unknown_choice("action", action, {"info", "prune", "clean"});
  if (!arguments.max_size.empty() && action != "prune")
    throw UsageError("cannot use --max-size with " + action, "", "it is for `envpack cache prune`");
  if (action == "info") {
    console.out << cache_report(arguments.json);
    return kSuccess;
  }
  std::optional<std::uint64_t> limit;
  if (action == "clean") limit = 0;
  if (!arguments.max_size.empty()) limit = parse_size(arguments.max_size, "--max-size");
  const Pruned pruned = prune_cache(limit);
  if (arguments.json) {
    console.out << render_json(
        {{"entries", pruned.entries}, {"size", pruned.bytes}, {"in_use", pruned.in_use}});
  } else {
    console.err << fmt::format("Removed {}, {}\n", counted(pruned.entries, "entry", "entries"),
                               render_size(pruned.bytes));
    if (pruned.in_use > 0)
      console.err << fmt::format("Kept {} that a running job uses\n", pruned.in_use);
  }
  return kSuccess;
}

}  // namespace

Action define_cache(CLI::App& command) {
  const OptionGroup group(command);
  const auto arguments = std::make_shared<CacheArguments>();
  group.argument("action", arguments->action,
                 "info; prune, to fit the limit; or clean, to remove all that is not in use");
  group.nonempty_value("--max-size", "SIZE", arguments->max_size,
                       "For prune (default: $ENVPACK_CACHE_LIMIT, or 10GB)");
  group.json_flag(arguments->json);
  return [arguments](const Console& console) { return run_cache(*arguments, console); };
}

}  // namespace envpack::cli
