#include "source/package_graph.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "python/distribution.hpp"

namespace envpack::source {

PackageGraph::PackageGraph(Environment environment,
                           const std::vector<const conda::Record*>& records,
                           python::Dependencies distributions,
                           const std::map<std::string, std::string>& owners)
    : environment_(std::move(environment)),
      distributions_(std::move(distributions)),
      needs_(environment_.packages.size()) {
  const std::vector<Package>& packages = environment_.packages;
  std::map<std::string, std::size_t> of_conda;
  for (std::size_t index = 0; index < packages.size(); ++index) {
    by_name_[python::normalize_name(packages[index].name)].insert(index);
    if (packages[index].manager == "conda") of_conda[packages[index].name] = index;
  }
  for (const auto& [distribution, owner] : owners) {
    if (of_conda.contains(owner))
      by_name_[python::normalize_name(distribution)].insert(of_conda[owner]);
  }
  for (const conda::Record* record : records) {
    const std::string& user = record->package.name;
    for (const std::string& name : record->depends) {
      // conda's solver adds pip to Python's needs.
      if (of_conda.contains(user) && of_conda.contains(name) && (user != "python" || name != "pip"))
        add_need(of_conda[user], of_conda[name]);
    }
  }
  for (std::size_t index = 0; index < packages.size(); ++index) {
    if (packages[index].manager != "pip") continue;
    const std::string_view lines =
        distributions_.requirements_of(python::normalize_name(packages[index].name));
    needs_[index] = resolve(distributions_.named_by(lines, environment_));
    needs_[index].erase(index);
  }
}

PackageGraph::Packages PackageGraph::resolve(const std::set<std::string>& names) const {
  Packages found;
  for (const std::string& name : names) {
    if (const auto known = by_name_.find(name); known != by_name_.end())
      found.insert(known->second.begin(), known->second.end());
  }
  return found;
}

PackageGraph::Packages PackageGraph::named(std::string_view requirement) const {
  const std::string_view name = trim(requirement.substr(0, requirement.find('[')));
  const Packages itself = resolve({python::normalize_name(name)});
  return itself.empty() || !contains(requirement, '[')
             ? itself
             : resolve(distributions_.named_by(requirement, environment_));
}

std::string PackageGraph::hint_for_unknown(std::string_view name) const {
  std::vector<std::string> names;
  names.reserve(by_name_.size());
  for (const auto& known : by_name_) names.push_back(known.first);
  return suggestion(name, names).value_or("see the names with `envpack inspect --all`");
}

PackageGraph::Packages PackageGraph::with_needs(const Packages& start,
                                                const Packages& barred) const {
  Packages found;
  for (std::vector<std::size_t> pending(start.begin(), start.end()); !pending.empty();) {
    const std::size_t package = pending.back();
    pending.pop_back();
    if (!barred.contains(package) && found.insert(package).second)
      pending.insert(pending.end(), needs_[package].begin(), needs_[package].end());
  }
  return found;
}

PackageGraph::Packages PackageGraph::leaving_with(const Packages& leaving,
                                                  const Packages& staying) const {
  Packages doubtful = with_needs(leaving);
  Packages others = named("python");
  for (std::size_t index = 0; index < needs_.size(); ++index) {
    if (!doubtful.contains(index) || staying.contains(index)) others.insert(index);
  }
  for (const std::size_t needed : with_needs(others, leaving)) doubtful.erase(needed);
  return doubtful;
}

std::vector<std::vector<std::string>> PackageGraph::chains_to(const Packages& target) const {
  std::vector<Packages> users(needs_.size());
  for (std::size_t user = 0; user < needs_.size(); ++user) {
    for (const std::size_t needed : needs_[user]) users[needed].insert(user);
  }
  std::map<std::size_t, std::size_t> next;  // On the way to the target, which leads to itself.
  std::vector<std::size_t> queue(target.begin(), target.end());
  for (const std::size_t package : target) next[package] = package;
  for (std::size_t at = 0; at < queue.size(); ++at) {
    for (const std::size_t user : users[queue[at]]) {
      if (next.emplace(user, queue[at]).second) queue.push_back(user);
    }
  }
  // Going from the far end, a package that no chain accounts for starts one. That also serves
  // packages that need each other in a circle.
  std::ranges::reverse(queue);
  std::stable_partition(queue.begin(), queue.end(),
                        [&](std::size_t package) { return users[package].empty(); });
  std::vector<std::vector<std::string>> chains;
  Packages accounted;
  for (std::size_t package : queue) {
    if (accounted.contains(package) || target.contains(package)) continue;
    accounted.merge(with_needs({package}, accounted));
    auto& chain = chains.emplace_back(1, environment_.packages[package].name);
    while (!target.contains(package))
      chain.push_back(environment_.packages[package = next[package]].name);
  }
  std::ranges::sort(chains);
  return chains;
}

}  // namespace envpack::source
