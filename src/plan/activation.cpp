#include "conda/activation.hpp"
#include "base/text.hpp"
#include "plan/passes.hpp"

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
  return replace_all(apply_patches(value, patches), conda::kStandInHome, Activation::kHome);
}

Activation conda_activation(Plan& plan, const source::Installation& installed) {
  conda::Variables variables = conda::activate(plan.tree, installed.may.run_scripts, plan.findings);
  std::vector<std::string> paths = installed.build_prefixes;
  paths.push_back(plan.tree.root().string());  // Where an archive lies unpacked.
  const relocate::PrefixMatcher prefixes(paths);
  for (auto& [name, value] : variables) value = with_marks(value, prefixes);
  Activation activation;
  for (const std::string_view directory : split(variables["PATH"], ':')) {
    if (directory.starts_with(Activation::kRoot)) activation.path.emplace_back(directory);
  }
  variables.erase("PATH");
  activation.variables = std::move(variables);
  return activation;
}

}  // namespace

std::string capture_activation(Plan& plan, const source::Installation& installed) {
  const bool is_conda = plan.kind == source::Kind::conda;
  if (installed.earlier_pack && !(is_conda && installed.may.run_scripts)) {
    plan.activation = installed.earlier_pack->activation;
  } else if (is_conda) {
    plan.activation = conda_activation(plan, installed);
  } else {
    plan.activation.path = {std::string(Activation::kRoot) + "/bin"};
    if (plan.tree.find("pyvenv.cfg") != nullptr)
      plan.activation.variables["VIRTUAL_ENV"] = Activation::kRoot;
  }
  std::string names = "sets PATH";
  for (const auto& variable : plan.activation.variables) names += ", " + variable.first;
  return names;
}

}  // namespace envpack::plan
