#include <fmt/format.h>

#include "base/quote.hpp"
#include "base/text.hpp"
#include "conda/activation.hpp"
#include "plan/passes.hpp"
#include "plan/script_capture.hpp"

namespace envpack::plan {
namespace {

using archive::Activation;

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

std::vector<ActivationScript> scripts_of(const Plan& plan, const Selection& selection) {
  std::vector<ActivationScript> scripts;
  for (auto& [entry, code] : activation_texts(plan)) {
    const std::string_view directory = parent_of(entry->path);
    const bool is_run = directory == kOwnScripts ||
                        (directory == kCondaScripts && plan.kind == source::Kind::conda);
    const Entry& file = *plan.tree.follow(entry->path);
    if (!is_run || !entry->path.ends_with(".sh") || !selection.keeps(entry->path) ||
        !selection.keeps(file.path))
      continue;
    const bool is_from_package = is_as_installed(file, code, plan);
    scripts.push_back({entry->path, std::move(code),
                       file.content ? "" : plan.tree.source_of(*entry), is_from_package});
  }
  return scripts;
}

/// A script that runs on the node can source only what is there.
void report_outside_files(const ActivationScript& script, const Selection& selection, Plan& plan) {
  for (const std::string& file :
       script.is_from_package ? std::vector<std::string>() : files_sourced_by(script.code)) {
    if (contains(file, "BASH_SOURCE") || contains(file, "dirname")) continue;
    std::optional<std::string> inside = plan.build_prefixes.entry_named_by(file);
    if (contains(file, "CONDA_PREFIX") || contains(file, "VIRTUAL_ENV") ||
        contains(file, "_envpack_root"))
      inside = normalize_path(file.substr(file.find('/') + 1));
    if (!inside) {
      plan.findings.push_back({Code::activation_not_captured, script.path,
                               fmt::format("it reads {}, which each node must have", file)});
    } else if (plan.tree.find(*inside) != nullptr && !selection.keeps(*inside) &&
               !selection.is_excluded(*inside)) {
      Finding finding{Code::activation_secret, script.path, "it reads " + *inside};
      finding.fix = fmt::format("leave that out with --exclude {0}, or pack it with --include {0}",
                                shell_quote(*inside));
      plan.findings.push_back(std::move(finding));
    }
  }
}

/// PYTHONPATH does what a .pth file does. Spark adds its own directories anyway.
void report_outside_modules(Plan& plan) {
  const auto modules = plan.activation.variables.find("PYTHONPATH");
  if (modules == plan.activation.variables.end()) return;
  for (const std::string_view element : split(modules->second, ':')) {
    const std::string path = replace_all(element, Activation::kHome, expand_home("~").string());
    if (path.starts_with('/') && !name_of(path).starts_with("py4j") &&
        !name_of(path).starts_with("pyspark") && !is_folder(path + "/pyspark"))
      plan.findings.push_back({Code::outside_pth, "", "PYTHONPATH names " + path,
                               is_folder(path) ? Severity::error : Severity::warning});
  }
}

/// Whether what an earlier pack worked out still holds.
bool can_keep_activation(const Plan& plan, const source::Installation& installed,
                         const Selection& selection) {
  return installed.earlier_pack &&
         !(plan.kind == source::Kind::conda && installed.may.run_scripts) &&
         std::ranges::all_of(activation_texts(plan), [&](const auto& file) {
           return selection.keeps(file.first->path) && !file.first->content;
         });
}

Activation work_out_activation(Plan& plan, const source::Installation& installed,
                               const Selection& selection) {
  const std::string root = plan.tree.root().string();
  archive::Variables before;
  if (plan.kind == source::Kind::conda) {
    before = conda::declared_variables(
        plan.tree,
        [&](const std::string& path) {
          return selection.keeps(path) && selection.keeps(plan.tree.resolve(path).path);
        },
        plan.findings);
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
    std::erase_if(scripts, [](const ActivationScript& script) {
      return !contains(script.code, "export ") && !contains(script.code, "set -a") &&
             files_sourced_by(script.code).empty();
    });
    captured.depends_on_node = !scripts.empty();
  }
  Activation activation;
  if (captured.depends_on_node) {
    captured = {before};
    for (const ActivationScript& script : scripts) {
      activation.scripts.push_back(script.path);
      report_outside_files(script, selection, plan);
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
  if (can_keep_activation(plan, installed, selection)) {
    plan.activation = installed.earlier_pack->activation;
  } else {
    plan.activation = work_out_activation(plan, installed, selection);
  }
  if (installed.may.read_outside && !selection.excludes_variable("PYTHONPATH"))
    report_outside_modules(plan);
  std::string outcome = "sets PATH";
  for (const auto& variable : plan.activation.variables) outcome += ", " + variable.first;
  const std::size_t left = plan.activation.scripts.size();
  return left == 0 ? outcome : outcome + "; the node runs " + counted(left, "script");
}

}  // namespace envpack::plan
