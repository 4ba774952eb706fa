// Whether a requirement that the archive does not meet was met where it was packed.
#include <fmt/format.h>

#include "base/text.hpp"
#include "cluster/targets.hpp"
#include "plan/passes.hpp"
#include "python/dependencies.hpp"
#include "python/distribution.hpp"

namespace envpack::plan {
namespace {

/// Where else the environment's Python finds packages on this machine.
std::vector<fs::path> outside_directories(const Plan& plan, const source::Installation& installed) {
  std::vector<fs::path> directories;
  const std::string modules = environment_variable("PYTHONPATH");
  for (const std::string_view directory : split(modules, ':')) {
    if (!directory.empty()) directories.emplace_back(std::string(directory));
  }
  if ((!installed.venv || installed.venv->uses_system_site) &&
      environment_variable("PYTHONNOUSERSITE").empty()) {
    const std::string base = environment_variable("PYTHONUSERBASE");
    directories.push_back(expand_home(base.empty() ? "~/.local" : base) / "lib" /
                          std::string(name_of(plan.python.stdlib)) / "site-packages");
  }
  return directories;
}

bool is_met_in(const fs::path& directory, const python::Requirement& requirement) {
  return std::ranges::any_of(list_directory(directory), [&](const std::string& name) {
    const auto package = python::package_of_metadata(name);
    return package && python::normalize_name(package->name) == requirement.name &&
           requirement.accepts(package->version);
  });
}

}  // namespace

python::Dependencies dependencies_in(const Plan& plan, bool with_those_of_conda) {
  python::Dependencies dependencies;
  for (const std::string& site : python::site_directories(plan.tree)) {
    for (const Entry* metadata : plan.tree.children(site)) {
      if (!python::package_of_metadata(name_of(metadata->path))) continue;
      dependencies.add(name_of(metadata->path));
      for (const Entry* file : plan.tree.children(metadata->path)) {
        if (python::lists_requirements(file->path) &&
            (with_those_of_conda || !plan.is_from_conda(*file)))
          dependencies.add(name_of(metadata->path),
                           python::requirements_in(file->path, plan.tree.read(file->path)));
      }
    }
  }
  return dependencies;
}

std::string check_requirements(Plan& plan, const source::Installation& installed) {
  for (const conda::Record& record : plan.records) {
    for (const std::string& name : conda::unmet_dependencies(record, plan.packages))
      plan.unmet.push_back(record.package.name + " needs " + name);
  }
  for (const python::Unmet& unmet : dependencies_in(plan, false).unmet(plan.environment())) {
    plan.unmet.push_back(unmet.text());
    if (!installed.may.read_outside || cluster::is_provided_by_cluster(unmet.requirement.name))
      continue;
    for (const fs::path& directory : outside_directories(plan, installed)) {
      if (!is_met_in(directory, unmet.requirement)) continue;
      plan.findings.push_back({Code::requirement_outside, "",
                               fmt::format("{}{}, which is only in {}", unmet.text(),
                                           unmet.requirement.specifiers, directory.string())});
      break;
    }
  }
  // What an earlier pack left out was not unmet before.
  if (installed.earlier_pack && installed.earlier_pack->is_screened) {
    std::erase_if(plan.unmet, [&](const std::string& text) {
      return std::ranges::count(installed.earlier_pack->unmet, text) == 0;
    });
  }
  return counted(plan.unmet.size(), "is", "are") + " unmet here";
}

}  // namespace envpack::plan
