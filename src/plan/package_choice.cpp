// Choosing packages by what they need.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"
#include "cluster/targets.hpp"
#include "plan/passes.hpp"
#include "python/distribution.hpp"
#include "source/package_graph.hpp"

namespace envpack::plan {
namespace {

using source::PackageGraph;
using Packages = PackageGraph::Packages;

/// A package that pip has built here may link to conda's libraries without saying so.
void add_linked_libraries(const Plan& plan, PackageGraph& graph) {
  for (const Entry& entry : plan.tree) {
    if (entry.package < 0 || plan.is_from_conda(entry) || entry.type != EntryType::file ||
        entry.content || entry.error_number != 0 ||
        !(entry.executable || contains(name_of(entry.path), ".so")))
      continue;
    const auto elf = elf::parse(fs::path(plan.tree.source_of(entry)));
    for (const elf::String& needed : elf ? elf->needed : std::vector<elf::String>()) {
      const Entry* library = plan.tree.follow("lib/" + needed.text);
      if (library != nullptr && library->package >= 0)
        graph.add_need(entry.package, library->package);
    }
  }
}

PackageGraph graph_of(const Plan& plan) {
  std::vector<const conda::Record*> records;
  records.reserve(plan.records.size());
  for (const conda::Record& record : plan.records) records.push_back(&record);
  std::map<std::string, std::string> owners;
  for (const std::string& site : python::site_directories(plan.tree)) {
    for (const Entry* metadata : plan.tree.children(site)) {
      const auto distribution = python::package_of_metadata(name_of(metadata->path));
      if (!distribution) continue;
      std::vector<const Entry*> files = plan.tree.children(metadata->path);
      files.push_back(metadata);
      for (const Entry* file : files) {
        if (plan.is_from_conda(*file))
          owners[distribution->name] = plan.packages[file->package].name;
      }
    }
  }
  Environment environment = plan.environment();
  environment.packages = plan.packages;
  PackageGraph graph(std::move(environment), records, dependencies_in(plan, true), owners);
  if (!records.empty()) add_linked_libraries(plan, graph);
  return graph;
}

Packages editable_packages(const Plan& plan) {
  Packages found;
  for (const Entry& entry : plan.tree) {
    if (entry.is_editable && entry.package >= 0) found.insert(entry.package);
  }
  return found;
}

Packages asked_for(const PackageGraph& graph, const Options& options) {
  Packages found = graph.named("python");
  for (const std::string& name : options.only_packages) {
    Packages named = graph.named(name);
    if (named.empty()) {
      throw Error("cannot use --only-package " + name, "no such package is installed",
                  graph.hint_for_unknown(name));
    }
    found.merge(named);
  }
  return found;
}

bool is_development_tool(const std::string& name) {
  return name.starts_with("pytest") || name.starts_with("sphinx") || name.starts_with("mkdocs") ||
         name.starts_with("types-") || name.starts_with("flake8") ||
         is_one_of(name, {"black",     "coverage", "debugpy",  "hypothesis", "ipdb",
                          "ipykernel", "ipython",  "isort",    "jupyter",    "jupyterlab",
                          "mypy",      "nox",      "notebook", "pre-commit", "pylint",
                          "pyright",   "ruff",     "spyder",   "tox",        "twine"});
}

bool is_shadowed(const std::string& name, const std::vector<Package>& packages) {
  const auto is_pyspark = [](const Package& other) {
    return matches_package("pyspark", other.name);
  };
  return cluster::is_provided_by_cluster(name) && name != "py4j" &&
         (name != "openjdk" || std::ranges::any_of(packages, is_pyspark));
}

std::uint64_t whole_megabytes(std::uint64_t bytes) {
  return (bytes + 500'000) / 1'000'000;
}

/// If they are a tenth of the whole.
void report_development_tools(Plan& plan, Packages tools, const std::vector<std::uint64_t>& sizes,
                              std::uint64_t total) {
  const PackageGraph graph = graph_of(plan);
  // A tool that some other package needs is not there for development alone.
  const Packages used_by_tools = graph.with_needs(tools);
  Packages others = editable_packages(plan);
  for (std::size_t index = 0; index < sizes.size(); ++index) {
    if (!used_by_tools.contains(index)) others.insert(index);
  }
  for (const std::size_t needed : graph.with_needs(others)) tools.erase(needed);
  std::uint64_t bytes = 0;
  for (const std::size_t leaving : graph.leaving_with(tools, others)) bytes += sizes[leaving];
  if (bytes * 10 < total || whole_megabytes(bytes) == 0) return;
  std::set<std::string> names;
  for (const std::size_t tool : tools) names.insert(plan.packages[tool].name);
  plan.findings.push_back({Code::development_tools, "",
                           fmt::format("they take {} MB: --exclude-package {} --prune",
                                       whole_megabytes(bytes), fmt::join(names, ","))});
}

}  // namespace

bool matches_package(std::string_view pattern, std::string_view name) {
  return matches_pattern(python::normalize_name(trim(pattern)), python::normalize_name(name));
}

std::vector<bool> choose_packages(Plan& plan, const Options& options) {
  Packages leaving;
  for (const std::string& pattern : options.exclude_packages) {
    bool has_matched = false;
    for (std::size_t index = 0; index < plan.packages.size(); ++index) {
      if (!matches_package(pattern, plan.packages[index].name)) continue;
      has_matched = true;
      leaving.insert(index);
    }
    if (!has_matched)
      plan.findings.push_back({Code::pattern_unmatched, "", "--exclude-package " + pattern});
  }
  std::vector<bool> stays(plan.packages.size(), options.only_packages.empty());
  if (options.prune || !options.only_packages.empty()) {
    const PackageGraph graph = graph_of(plan);
    if (options.only_packages.empty()) {
      for (const std::size_t index : graph.leaving_with(leaving, editable_packages(plan)))
        stays[index] = false;
    } else {
      for (const std::size_t index : graph.with_needs(asked_for(graph, options), leaving))
        stays[index] = true;
    }
  }
  std::set<std::string> unneeded;
  for (std::size_t index = 0; index < stays.size(); ++index) {
    if (!stays[index] && !leaving.contains(index)) unneeded.insert(plan.packages[index].name);
    if (leaving.contains(index)) stays[index] = false;
  }
  if (!unneeded.empty())
    plan.findings.push_back(
        {Code::packages_dropped, "", fmt::format("{}", fmt::join(unneeded, ", "))});
  return stays;
}

void report_needless_packages(Plan& plan) {
  std::vector<std::uint64_t> sizes(plan.packages.size());
  std::uint64_t total = 0;
  for (const Entry& entry : plan.tree) {
    total += entry.size();
    if (entry.package >= 0) sizes[entry.package] += entry.size();
  }
  Packages tools;
  for (std::size_t index = 0; index < sizes.size(); ++index) {
    const std::string& name = plan.packages[index].name;
    if (is_development_tool(python::normalize_name(name))) tools.insert(index);
    if (is_shadowed(python::normalize_name(name), plan.packages))
      plan.findings.push_back({Code::package_shadowed, "",
                               fmt::format("{0} takes {1} MB: --exclude-package {0}", name,
                                           whole_megabytes(sizes[index]))});
  }
  if (!tools.empty() && plan.part != archive::Part::project)
    report_development_tools(plan, tools, sizes, total);
}

}  // namespace envpack::plan
