// Writes one Activation three times: as records for libenvpack.so, for sh, and for fish.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/quote.hpp"
#include "base/text.hpp"
#include "plan/passes.hpp"
#include "plan/script_capture.hpp"
#include "runtime/embedded.hpp"

namespace envpack::plan {
namespace {

using archive::Activation;

/// docs/manifest.md says what each kind means.
struct Record {
  char kind;
  std::string name;
  std::string value;
  std::string value_if_set;
};

/// Packages that cache under HOME, and do not go by XDG_CACHE_HOME.
constexpr std::tuple<std::string_view, std::string_view, std::string_view> kCaches[] = {
    {"IPython", "IPYTHONDIR", "\4/ipython"},
    {"cupy", "CUPY_CACHE_DIR", "\4/cupy"},
    {"jupyter_core", "JUPYTER_RUNTIME_DIR", "\4/jupyter"},
    {"matplotlib", "MPLCONFIGDIR", "\4/matplotlib"},
    {"numba", "NUMBA_CACHE_DIR", "\4/numba"},
    {"pytensor", "PYTENSOR_FLAGS", "base_compiledir=\4/pytensor"},
    {"triton", "TRITON_CACHE_DIR", "\4/triton"},
};

std::vector<Record> records_of(const Plan& plan) {
  const Activation& activation = plan.activation;
  const std::string outside(Activation::kOutside);
  std::string path = fmt::format("{}", fmt::join(activation.path, ":"));
  if (!contains(path, outside)) path += (path.empty() ? "" : ":") + outside;
  std::vector<Record> records = {{'v', "PATH", replace_all(path, outside, kSystemPath), path}};
  for (const auto& [name, value] : activation.variables)
    records.push_back({'v', name, value, activation.value_if_set(name)});
  if (!activation.scripts.empty()) records.push_back({'s'});
  for (const auto& [name, value] : activation.defaults)
    records.push_back({'d', name, value, outside});
  records.push_back({'c', "XDG_CACHE_HOME", outside});
  for (const auto& [module, name, value] : kCaches) {
    if (plan.tree.follow(join_path(plan.python.site_packages(), module)) != nullptr)
      records.push_back({'c', std::string(name), std::string(value)});
  }
  return records;
}

/// A value as one word of sh or fish.
std::string shell_word(std::string_view value, bool is_fish) {
  const auto quote = is_fish ? fish_quote : shell_quote;
  const std::string_view expansions[] = {R"("$_envpack_root")", R"("$_envpack_url")",
                                         is_fish ? R"("$HOME")" : R"("${HOME-}")",
                                         R"("$_envpack_old")"};
  std::string word;
  for (std::size_t mark = 0; (mark = value.find_first_of(Activation::kMarks)) != npos;) {
    if (mark > 0) word += quote(value.substr(0, mark));
    word += expansions[Activation::kMarks.find(value[mark])];
    value.remove_prefix(mark + 1);
  }
  return value.empty() && !word.empty() ? word : word + quote(value);
}

std::string with_variables(std::string_view script, std::span<const Record> records, bool is_fish) {
  std::vector<std::string> commands;
  for (const Record& record : records) {
    if (record.kind == 's') commands.emplace_back("  _envpack_run_scripts");
    if (record.kind != 'v' && record.kind != 'd') continue;
    commands.push_back(fmt::format("  _envpack_read {0}; _envpack_set {0} {1} {2}", record.name,
                                   shell_word(record.value, is_fish),
                                   shell_word(record.value_if_set, is_fish)));
  }
  return fill_in(script, R"(: "variables")", fmt::format("{}", fmt::join(commands, "\n")));
}

Entry script_runner(const Activation& activation) {
  std::string names;
  for (const std::string& script : activation.scripts) names += "\n  " + shell_quote(script);
  const std::string script = fill_in(runtime::run_scripts_sh, "_envpack_search_paths=",
                                     "_envpack_search_paths=" + shell_quote(archive::kSearchPaths));
  return Entry::generated(
      ".envpack/run_scripts.sh",
      fill_in(script, "_envpack_scripts=", "_envpack_scripts=(" + names + "\n)"));
}

}  // namespace

std::vector<Entry> activation_files(const Plan& plan, const std::string& alias) {
  const std::vector<Record> records = records_of(plan);
  std::string list = std::to_string(plan.anchor) + '\0';
  for (const Record& record : records)
    list += record.kind + record.name + '\0' + record.value + '\0' + record.value_if_set + '\0';

  // From the bottom up, so that a value is never mistaken for a line to fill in.
  std::string script = with_variables(runtime::activate_sh, records, false);
  script = fill_in(script, "_envpack_anchor=", fmt::format("_envpack_anchor={}", plan.anchor));
  script = fill_in(script, "_envpack_alias=", "_envpack_alias=" + shell_quote(alias));
  std::vector<Entry> files = {
      Entry::generated(".envpack/activation", list), Entry::generated("bin/activate", script),
      Entry::generated("bin/deactivate", "deactivate\n"),
      Entry::generated("bin/activate.fish", with_variables(runtime::activate_fish, records, true))};
  if (!plan.activation.scripts.empty()) files.push_back(script_runner(plan.activation));
  return files;
}

}  // namespace envpack::plan
