#include <fmt/format.h>
#include <fmt/ranges.h>
#include <set>

#include "base/digest.hpp"
#include "base/text.hpp"
#include "conda/activation.hpp"
#include "plan/passes.hpp"
#include "plan/script_capture.hpp"
#include "relocate/metadata.hpp"

namespace envpack::plan {
namespace {

using archive::Activation;

constexpr std::string_view kCondaScripts = "etc/conda/activate.d";
/// Holds the activation code that an environment kept elsewhere.
constexpr std::string_view kOwnScripts = "etc/envpack/activate.d";

/// Puts Activation's marks in place of the paths that differ on a node.
std::string with_marks(std::string_view value, const relocate::PrefixMatcher& prefixes) {
  std::vector<Patch> patches;
  for (const relocate::Match& match : prefixes.find(value, {.certain = true})) {
    const bool in_url = value.substr(0, match.offset).ends_with("file://");
    patches.push_back({match.offset, match.length,
                       std::string(in_url ? Activation::kRootInUrl : Activation::kRoot)});
  }
  return replace_all(apply_patches(value, patches), kStandInHome, Activation::kHome);
}

/// A script with its lines ended as a shell needs, whatever editor saved it.
void add_script(Plan& plan, const std::string& path, std::string_view code) {
  Entry entry = Entry::generated(path, fmt::format("{}\n", fmt::join(lines(code), "\n")));
  entry.source = plan.tree.source_of(entry);  // So that it is relocated.
  plan.tree.add(std::move(entry));
}

void mend_line_ends(Plan& plan) {
  std::vector<std::string> paths;
  for (const Entry* entry : plan.tree.children(kCondaScripts)) {
    if (entry->package < 0 && entry->path.ends_with(".sh")) paths.push_back(entry->path);
  }
  for (const std::string& path : paths) {
    const std::string code = plan.tree.read(path);
    if (contains(code, '\r') || without_bom(code) != code) add_script(plan, path, code);
  }
}

/// The variables that shell code seems to give a credential, even in a comment.
std::set<std::string> secrets_in(std::string_view code) {
  std::set<std::string> names;
  for (const std::string_view word : words(code)) {
    const std::string_view name = word.substr(0, word.find('='));
    const std::string_view value = word.substr(std::min(name.size() + 1, word.size()));
    if (!archive::is_variable_name(name) || value.empty() || value.starts_with('$') ||
        value.starts_with("\"$"))
      continue;
    const std::string lower = lowercase(name);
    const bool is_named_so = std::ranges::any_of(split(lower, '_'), [](std::string_view part) {
      return is_one_of(part, {"key", "apikey", "pass", "passwd", "pwd", "credentials"}) ||
             part.ends_with("password") || part.ends_with("secret") || part.ends_with("token");
    });
    if (is_named_so || relocate::without_credentials(value) != value) names.emplace(name);
  }
  return names;
}

/// Takes in pixi's activation tables, and what was added to a venv's script.
void add_own_scripts(Plan& plan, const source::Installation& installed,
                     const Selection& selection) {
  std::vector<std::string> scripts;
  if (plan.kind == source::Kind::conda && installed.may.read_outside) {
    scripts = conda::pixi_activation(plan.tree.root(), plan.findings);
  } else if (installed.venv) {
    scripts = {python::edits_to_activate(installed.tree.read("bin/activate"), plan.findings)};
  }
  std::erase(scripts, "");
  for (std::size_t index = 0; index < scripts.size(); ++index) {
    const std::string path = fmt::format("{}/{:02}.sh", kOwnScripts, index + 1);
    add_script(plan, path, scripts[index]);
    // People keep their keys in these places, and do not think of them as part of the environment.
    if (const auto names = secrets_in(scripts[index]); !names.empty() && selection.keeps(path))
      plan.findings.push_back(
          {Code::activation_secret, path, fmt::format("{}", fmt::join(names, ", "))});
  }
}

std::vector<ActivationScript> scripts_of(const Plan& plan, const Selection& selection) {
  std::vector<const Entry*> entries = plan.tree.children(kOwnScripts);
  if (plan.kind == source::Kind::conda)
    std::ranges::copy(plan.tree.children(kCondaScripts), std::inserter(entries, entries.begin()));
  std::vector<ActivationScript> scripts;
  for (const Entry* entry : entries) {
    if (!entry->path.ends_with(".sh") || !selection.keeps(entry->path)) continue;
    std::string code = plan.tree.read(entry->path);
    // conda changes the files that hold the prefix, so their hashes tell nothing.
    const bool is_from_package =
        entry->package >= 0 && (entry->placeholder_length > 0 || entry->original_hash == 0 ||
                                entry->original_hash == short_hash(sha256_of(reader_of(code))));
    scripts.push_back({entry->path, std::move(code),
                       entry->content ? "" : plan.tree.source_of(*entry), is_from_package});
  }
  return scripts;
}

/// A script that runs on the node can source only what is there.
void report_outside_files(const ActivationScript& script, Plan& plan) {
  for (const std::string_view line :
       lines(script.is_from_package ? "" : std::string_view(script.code))) {
    const auto command = words(line);
    if (command.size() < 2 || !is_one_of(command[0], {".", "source"}) ||
        contains(line, "CONDA_PREFIX") || contains(line, "VIRTUAL_ENV") ||
        contains(line, "BASH_SOURCE") || plan.build_prefixes.may_occur_in(line, true))
      continue;
    plan.findings.push_back({Code::activation_not_captured, script.path,
                             fmt::format("it reads {}, which each node must have", command[1])});
  }
}

Activation work_out_activation(Plan& plan, const source::Installation& installed,
                               const Selection& selection) {
  const std::string root = plan.tree.root().string();
  archive::Variables before;
  if (plan.kind == source::Kind::conda) {
    before = conda::declared_variables(
        plan.tree, [&](const std::string& path) { return selection.keeps(path); }, plan.findings);
    before["CONDA_PREFIX"] = root;
  } else if (plan.tree.find("pyvenv.cfg") != nullptr) {
    before["VIRTUAL_ENV"] = root;
  }
  before["PATH"] = fmt::format("{}/bin:{}", root, kSystemPath);

  std::vector<ActivationScript> scripts = scripts_of(plan, selection);
  Captured captured{before};
  if (installed.may.run_scripts) {
    captured = capture_scripts(scripts, before, root, plan.findings);
  } else {
    std::erase_if(scripts,
                  [](const ActivationScript& script) { return !contains(script.code, "export "); });
    captured.depends_on_node = !scripts.empty();
  }
  Activation activation;
  if (captured.depends_on_node) {
    captured = {before};
    for (const ActivationScript& script : scripts) {
      activation.scripts.push_back(script.path);
      report_outside_files(script, plan);
    }
  }

  std::vector<std::string> paths = installed.build_prefixes;
  paths.push_back(root);  // Where an archive lies unpacked.
  const relocate::PrefixMatcher prefixes(paths);
  for (const auto& [name, value] : captured.variables)
    activation.variables[name] = with_marks(value, prefixes);
  for (const auto& [name, value] : captured.if_set)
    activation.if_set[name] = with_marks(value, prefixes);
  const std::string path =
      replace_all(":" + activation.variables["PATH"] + ":", fmt::format(":{}:", kSystemPath),
                  fmt::format(":{}:", Activation::kOutside));
  for (const std::string_view directory : split(path, ':')) {
    if (!directory.empty()) activation.path.emplace_back(directory);
  }
  activation.variables.erase("PATH");
  return activation;
}

}  // namespace

std::string capture_activation(Plan& plan, const source::Installation& installed,
                               const Selection& selection) {
  if (installed.earlier_pack && !(plan.kind == source::Kind::conda && installed.may.run_scripts)) {
    plan.activation = installed.earlier_pack->activation;
  } else {
    mend_line_ends(plan);
    add_own_scripts(plan, installed, selection);
    plan.activation = work_out_activation(plan, installed, selection);
  }
  std::string outcome = "sets PATH";
  for (const auto& variable : plan.activation.variables) outcome += ", " + variable.first;
  const std::size_t left = plan.activation.scripts.size();
  return left == 0 ? outcome : outcome + "; the node runs " + counted(left, "script");
}

}  // namespace envpack::plan
